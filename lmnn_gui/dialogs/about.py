"""Version and credits."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from lmnn_core.version import __version__
from lmnn_gui import theme
from lmnn_gui.dialogs.unexpected import log_path
from lmnn_gui.state import folders


def show_about(window: QWidget) -> None:
    box = QMessageBox(window)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(f"About {folders.PRODUCT}")
    box.setIconPixmap(window.windowIcon().pixmap(64))
    box.setText(
        f"<h3>{folders.PRODUCT} {__version__}</h3>"
        "<p>Learns a Large Margin Nearest Neighbour metric, proves how near the optimum it is, "
        "and shows what it does. MIT licence.</p>"
        "<p>The method is Weinberger and Saul's: <i>Distance Metric Learning for Large Margin Nearest "
        "Neighbor Classification</i>, JMLR 10, 2009. Iris, Wine, Breast cancer and Digits come from the "
        "UCI Machine Learning Repository, through scikit-learn.</p>"
        f"<p>Faults are logged in {theme.escape(str(log_path()))}.</p>"
    )
    box.open()
