"""Where the application keeps its settings, its log and unsaved work."""

import os
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QSettings, QStandardPaths

PRODUCT = "LMNN Explorer"
HOME_VARIABLE = "LMNN_EXPLORER_HOME"  # names one folder to use in place of the system's


def configure() -> None:
    """After this, a plain `QSettings()` is the application's."""
    QCoreApplication.setOrganizationName("lmnn-explorer")
    QCoreApplication.setApplicationName(PRODUCT)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    if home := os.environ.get(HOME_VARIABLE):
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)


def data_folder() -> Path:
    system = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    return Path(os.environ.get(HOME_VARIABLE) or system)
