import socket
import time
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from labelled import ONE_CORE, drowned
from lmnn_core.model import learners
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import SplitSettings
from lmnn_core.validation import cluster
from lmnn_gui.panels.auto import AutoPanel
from lmnn_gui.panels.compare import ComparePanel
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.scene import Scene

REQUEST = FitRequest(drowned(), ONE_CORE)


@pytest.fixture
def panel(qtbot, runner):
    panel = ComparePanel(Scene(runner, Comparing(runner)))
    qtbot.addWidget(panel)
    panel.resize(730, 330)
    panel.show()
    assert not panel.controls.button.isEnabled()
    panel.scene.comparing.set_request(REQUEST)
    for method, box in panel.controls.methods.items():
        box.setChecked(method in ("lda", "lmnn"))
    return panel


@pytest.fixture
def endless_lda(monkeypatch):
    def wait_for_stop(*arguments):
        while not release:
            time.sleep(0.002)
        return learn(*arguments)

    release, learn = [], learners.lda
    monkeypatch.setattr(learners, "lda", wait_for_stop)
    yield release
    release.append(True)


def cells(table, title):
    model = table.records
    column = [column.title for column in model.columns].index(title)
    return [model.index(row, column).data() for row in range(model.rowCount())]


def finish(qtbot, panel, action):
    action()
    qtbot.waitUntil(lambda: not panel.scene.comparing.is_running, timeout=120_000)


def test_compare_fills_the_table_and_gives_the_verdict(qtbot, panel):
    finish(qtbot, panel, panel.controls.button.click)
    assert cells(panel.table, "Method") == ["Euclidean, plain vote", "LDA", "LMNN, plain vote"]
    assert cells(panel.table, "Remark") == ["", "better", "better"]
    panel.scene.show_result(run_fit(REQUEST))
    assert cells(panel.table, "Method")[-1] == "LMNN, your fit"
    assert panel.verdict.text() == panel.scene.comparing.comparison.verdict

    panel.table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    means = sorted(outcome.error.mean for outcome in panel.scene.comparing.comparison.outcomes)
    assert [text.split()[0] for text in cells(panel.table, "Test error")] == [f"{mean:.1%}" for mean in means]
    panel.controls.as_chart.click()
    assert (panel.chart.isVisible(), panel.table.isVisible()) == (True, False)
    assert sorted(bar.value for bar in panel.chart.bars) == means


def test_other_settings_outdate_the_table(qtbot, panel):
    finish(qtbot, panel, panel.scene.comparing.start)
    panel.scene.comparing.set_request(replace(REQUEST, settings=replace(ONE_CORE, rule="energy")))
    assert "Out of date" not in panel.note.text()
    panel.scene.comparing.set_request(
        replace(REQUEST, settings=replace(ONE_CORE, split=SplitSettings(seed=1)))
    )
    assert "Out of date" in panel.note.text()


def test_stop_keeps_what_has_arrived(qtbot, panel, endless_lda):
    panel.scene.comparing.start()
    qtbot.waitUntil(lambda: panel.scene.comparing.comparison is not None, timeout=120_000)
    assert panel.controls.button.text() == "Stop"
    panel.controls.button.click()
    finish(qtbot, panel, lambda: endless_lda.append(True))
    assert panel.verdict.text().startswith("Stopped early")
    assert cells(panel.table, "Remark")[0] == "1 of 10 splits"
    assert panel.controls.button.text() == "Compare"


def test_a_scheduler_that_is_not_there_is_named_in_place_and_loses_nothing(qtbot, runner, panel, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    finish(qtbot, panel, panel.scene.comparing.start)
    earlier = panel.scene.comparing.comparison
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    panel.controls.scheduler.setText(address)
    panel.scene.comparing.start()
    qtbot.waitUntil(panel.problem.isVisible, timeout=120_000)
    assert address in panel.problem.text()
    assert panel.scene.comparing.comparison is earlier
    assert Comparing(runner).options.scheduler == address


def test_the_auto_panel_lists_the_trials_and_marks_the_choice(qtbot, runner, monkeypatch):
    monkeypatch.setattr("lmnn_core.evaluation.auto.trials._MOST_REPEATS", 1)
    result = run_fit(replace(REQUEST, settings=replace(ONE_CORE, auto_seconds=600)))
    panel = AutoPanel(Scene(runner, Comparing(runner)))
    qtbot.addWidget(panel)
    panel.show()
    panel.scene.show_result(result)
    remarks = cells(panel.table, "Remark")
    assert len(remarks) == len(result.trials)
    assert remarks.count("chosen") == 1
    assert cells(panel.table, "k")[remarks.index("chosen")].strip() == str(result.settings.solver.n_neighbors)
    panel.scene.show_result(replace(result, trials=()))
    assert (panel.no_trials.isVisible(), panel.table.isVisible()) == (True, False)


def test_the_first_choice_follows_the_rule_and_keeps_what_the_user_unticked(runner):
    comparing = Comparing(runner)
    comparing.set_request(replace(REQUEST, settings=replace(ONE_CORE, rule="mix")))
    comparing.edit(methods=tuple(name for name in comparing.options.methods if name != "boosting"))
    comparing.set_request(replace(REQUEST, settings=replace(ONE_CORE, rule="soft")))
    assert comparing.options.methods == ("euclidean", "logistic", "random-forest", "lmnn", "soft")
