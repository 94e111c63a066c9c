from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from fitted import busy_run, fitted_on
from lmnn_core.run import fold_models


def click_line(figure, line):
    body = figure.body()
    spot = QPoint(40, round(body.top() + (line + 0.5) * figure.in_view(body)[1]))
    QTest.mouseClick(figure, Qt.MouseButton.LeftButton, pos=spot)


def test_known_and_new_rows_are_answered_in_one_order_and_a_reason_leads_to_its_column(
    workspace, show, settle
):
    scene, panel, page = workspace.scene, workspace.one_row, workspace.panels["Importance"]
    show(busy_run("linear"))
    for rows, new_rows, name in (
        ([0], [], "Row 1, class setosa"),
        ([], [0, 1], "Row new 1, to be predicted"),
    ):
        scene.selection.select(rows, new_rows=new_rows)
        settle()
        assert panel.name.text == name
        assert panel.finding.text.startswith("Taken for 'setosa'")
        assert panel.lists[1].records.columns[1].cell(0) == "setosa"
        parts = [panel.finding, panel.reasons, panel.lists[1], panel.margin]
        assert sorted(parts, key=lambda part: part.y()) == [part for part in parts if part.isVisible()]
        assert not panel.margin.message
    panel.steps[1].click()
    settle()
    assert panel.sureness.text.startswith("Unfamiliar in")

    click_line(panel.reasons, 1)
    settle()
    assert page.isVisible()
    assert page.values.title == panel.reasons.lines[1].name
    click_line(page.bars, 0)
    settle()
    assert page.values.title.startswith("petal")
    assert page.values.caption.startswith("Highest in 'virginica'")
    QTest.keyClick(page.bars, Qt.Key.Key_Down)
    settle()
    assert page.bars.marked == 1


def test_a_slow_fit_for_one_row_waits_for_a_click(workspace, show, settle):
    run, panel = show(replace(fitted_on("linear", rule="soft"), seconds=600.0)), workspace.one_row
    fold_models._kept.clear()
    workspace.scene.selection.select(run.data.test[:1])
    settle()
    assert (panel.explain.isVisible(), bool(panel.reasons.lines)) == (False, True)
    workspace.scene.selection.select(run.data.train[:1])
    settle()
    assert (panel.explain.isVisible(), bool(panel.reasons.lines)) == (True, False)
    panel.explain.click()
    settle()
    assert (panel.explain.isVisible(), bool(panel.reasons.lines)) == (False, True)


def test_any_number_of_columns_is_tried_on_request(workspace, show, monkeypatch):
    run, page, asked = busy_run("linear"), workspace.panels["Subsets"], []
    one, _, three, four = run.assessment.subsets
    without_two = show(replace(run, assessment=replace(run.assessment, subsets=(one, three, four))))
    workspace.scene.set_tab("Subsets")
    page.count.setValue(2)
    assert not page.keep.isVisible()
    monkeypatch.setattr(workspace.scene.assessing, "start", lambda **options: asked.append(options))
    page.try_fewer.click()
    assert asked == [{"with_subsets": True, "counts": [2]}]
    workspace.scene.replace_run(without_two, run)
    assert (page.count.value(), page.keep.isVisible(), page.try_fewer.isVisible()) == (2, True, False)


def test_the_rows_tab_offers_all_its_pages_when_first_opened(workspace, show):
    show(fitted_on("linear"))
    workspace.open_tab("Rows")
    bar = workspace.tabs.page_bars["Rows"]
    QTest.qWait(1)
    for name in ("Doubtful labels", "Edits"):
        assert bar.rect().contains(bar.tabRect(workspace.tabs.names["Rows"].index(name)))
        assert bar.tabRect(workspace.tabs.names["Rows"].index(name)).width() > 20
