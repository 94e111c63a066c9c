import pytest

from lmnn_gui import theme
from lmnn_gui.shell.workspace import Workspace
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.scene import Scene


@pytest.fixture
def workspace(qtbot, runner):
    theme.apply("light")
    workspace = Workspace(Scene(runner, Comparing(runner)))
    qtbot.addWidget(workspace)
    workspace.resize(1000, 660)
    workspace.show()
    return workspace


@pytest.fixture
def settle(qtbot, workspace):
    def settle():
        qtbot.waitUntil(lambda: workspace.is_settled, timeout=120_000)

    return settle


@pytest.fixture
def show(workspace, settle):
    def show(result):
        workspace.scene.show_result(result)
        settle()
        return result

    return show
