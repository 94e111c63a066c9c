"""A number for each column, drawn where its pixel lies."""

from lmnn_core.data.dataset import Dataset
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats
from lmnn_gui import theme
from lmnn_gui.plots.heat_map import HeatMap, Matrix


def show_pixels(heat_map: HeatMap, picture: Floats | None, dataset: Dataset) -> None:
    layout = dataset.image_layout
    if picture is None or layout is None:
        heat_map.set_message("The rows are not pictures.")
        return
    rows, columns = ([""] * size for size in picture.shape)

    def describe(row: int, column: int) -> str:
        return f"{dataset.features[layout[row, column]].name}\n{wording.number(picture[row, column])}"

    heat_map.set_matrix(Matrix(picture, rows, columns, describe, picture.max(), theme.colours().accent))
