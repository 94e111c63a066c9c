"""What was loaded."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.wording import counted, listed
from lmnn_gui import theme
from lmnn_gui.widgets.actions import flat_button
from lmnn_gui.widgets.basic import ElidedLabel, column_of, heading


class DataSummary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.columns = flat_button("Columns…", "Choose the class column, and which columns are features.")
        self.name, self.shape, self.classes, self.split = (ElidedLabel() for _ in range(4))
        self.name.setFont(theme.font(1.15, bold=True))
        header = QHBoxLayout()
        header.addWidget(heading("Data"), 1)
        header.addWidget(self.columns)
        column = column_of(self.name, self.shape, self.classes, self.split, spacing=2)
        column.insertLayout(0, header)
        self.setLayout(column)

    def display(self, data: PreparedData) -> None:
        dataset = data.dataset
        features = [feature.name for feature in dataset.features]
        classes = counted(len(dataset.class_names), "class", "classes")
        own_split = ", as given" if dataset.is_test is not None and len(data.test) else ""
        for label, text, tooltip in (
            (self.name, dataset.name, dataset.source or dataset.name),
            (
                self.shape,
                f"{counted(len(dataset.labels), 'row')}, {counted(len(features), 'feature')}",
                f"Features: {listed(features, 30)}.",
            ),
            (
                self.classes,
                f"{classes} in “{dataset.label_name}”",
                f"The column “{dataset.label_name}” holds the classes: {listed(dataset.class_names, 30)}.",
            ),
            (
                self.split,
                f"{len(data.train):,} to train, {len(data.test):,} to test{own_split}",
                "The metric is learned from the training rows alone, and judged on the test rows.",
            ),
        ):
            label.setText(text)
            label.setToolTip(theme.tooltip(tooltip))
