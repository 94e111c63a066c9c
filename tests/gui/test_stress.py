"""Hundreds of random actions, most of them while earlier ones are still at work."""

import os
import random
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QMessageBox, QPushButton

from gui.driving import Answer
from lmnn_core.data.dataset import Role
from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.validation import jobs as jobs
from lmnn_gui.dialogs.class_edits import ClassesDialog, LabelDialog
from lmnn_gui.dialogs.import_dialog import ImportDialog
from lmnn_gui.state.editing import EDIT
from lmnn_gui.widgets.table import TableView

ACTIONS = int(os.environ.get("LMNN_STRESS_ACTIONS", 200))
SEED = int(os.environ.get("LMNN_STRESS_SEED", 0))
WORK = {"load", "fit", "auto", "compare", "export", "save", "edit", "new rows", "assess"}
EXPORTS = ["&Metric…", "&Losses and impostors…", "&Selected rows…", "&Comparison…", "&Report…", "&Figure…"]
EXPORTS += ["Sc&ores…", "Correcte&d table…", "&Edits…"]


class Monkey:
    def __init__(self, user, folder):
        self.user, self.window, self.controller = user, user.window, user.controller
        self.random = random.Random(SEED)
        self.saved, table, empty = folder / "work.lmnn", folder / "table.csv", folder / "empty.csv"
        rows = (
            f"{self.random.gauss(row % 3):.3f},{self.random.random():.3f},{'ab<'[row % 3]}"
            for row in range(40)
        )
        table.write_text("x,y,class\n" + "\n".join(rows))
        empty.touch()
        self.exports = folder / "exports"
        self.exports.mkdir()
        user.controller.comparing.edit(splits=2, methods=("lmnn",))
        user.side_bar.form.auto_seconds.box.setValue(1)
        self.sources = ["sample:iris", "sample:stripes", "sample:wine", table, empty, self.saved, self.saved]

    def act(self):
        if self.user.dialog(QMessageBox):
            self.user.answer(self.random.choice([Answer.Discard, Answer.Discard, Answer.Cancel]))
        elif dialog := self.user.dialog(ImportDialog):
            self.random.choice([dialog.accept, dialog.reject])()
        elif dialog := self.user.dialog(QFileDialog):
            path = self.exports / f"{self.random.getrandbits(32)}.{dialog.defaultSuffix()}"
            self.random.choice([dialog.reject, *3 * [lambda: self.user.name_the_file(path, wait=False)]])()
        elif dialog := self.user.dialog(QInputDialog):
            dialog.setTextValue(self.random.choice(["", "<b>best", "a & b"]))
            dialog.accept()
        elif dialog := self.user.dialog(LabelDialog) or self.user.dialog(ClassesDialog):
            self.name_a_class(dialog)
        elif dialog := self.user.dialog(QDialog):
            self.random.choice([dialog.reject, dialog.buttons.accepted.emit])()
        elif self.controller.dataset is None:
            self.open()
            self.user.settle()
        else:
            menus, edits = self.window.menus, self.window.edits
            weights = {
                self.open: 3,
                menus.fit.trigger: 8,
                menus.auto.trigger: 1,
                menus.compare.trigger: 1.5,
                self.export: 3,
                self.window.status.stop: 1,
                self.slide: 6,
                self.change_setting: 3,
                self.pick_run: 3,
                self.user.side_bar.runs.remove.trigger: 1,
                self.select: 3,
                menus.select.trigger: 1,
                self.restyle: 5,
                self.change_view: 1,
                self.pick_left_run: 3,
                self.user.side_bar.runs.rename.trigger: 1,
                self.leave_column_out: 1.5,
                menus.play.trigger: 2,
                self.turn_tab: 3,
                self.window.workspace.spotlight.toggle: 1,
                self.save: 2,
                menus.columns.trigger: 0.5,
                menus.close_data.trigger: 0.5,
                menus.classroom["native"].trigger: 0.5,
                self.edit_rows: 6,
                edits.classes.trigger: 1,
                edits.undo.trigger: 2,
                edits.redo.trigger: 1.5,
                self.window.editing.bring_back: 1,
                self.paste_rows: 2,
                self.window.editing.remove_added_rows: 0.5,
                menus.reload.trigger: 1,
                menus.assess.trigger: 1,
                self.assess: 2,
                self.press_on_page: 3,
                self.change_learner: 1,
                self.user.settle: 4,
            }
            self.random.choices(list(weights), list(weights.values()))[0]()
        QTest.qWait(self.random.choice([0, 0, 1, 5]))

    def open(self):
        self.window.opener.open(str(self.random.choice(self.sources)))

    def save(self):
        self.window.document.save_to(self.saved)

    def export(self):
        self.user.action(self.random.choice(EXPORTS)).trigger()

    def slide(self):
        slider = self.user.controls[self.random.choice(["mu", "n_neighbors", "ridge"])].slider
        slider.setValue(self.random.randint(0, slider.maximum()))

    def change_setting(self):
        field = self.random.choice(
            ["scale", "test_share", "seed", "pca", "passes", "n_components", "diagonal", "best_columns"]
        )
        box = self.user.controls[field].box
        if field == "scale":
            box.setCurrentIndex(self.random.randrange(box.count()))
        elif field == "diagonal":
            box.click()
        else:
            box.setValue(self.random.choice([0, 30, 90] if field == "test_share" else [0, 0, 1, 2]))

    def pick_run(self):
        if self.controller.runs:
            self.user.side_bar.runs.setCurrentRow(self.random.randrange(len(self.controller.runs)))

    def select(self):
        rows = range(len(self.controller.dataset.labels))
        new = range(len(self.controller.dataset.unlabelled or ()))
        self.window.scene.selection.select(
            self.random.sample(rows, self.random.choice([0, 1, 9])),
            new_rows=self.random.sample(new, min(len(new), self.random.choice([0, 2]))),
        )

    def edit_rows(self):
        self.select()
        self.random.choice(self.window.edits.row_menu.actions()).trigger()

    def name_a_class(self, dialog):
        if isinstance(dialog, ClassesDialog):
            dialog.classes.item(self.random.randrange(dialog.classes.count())).setSelected(True)
        dialog.name.setEditText(self.random.choice(["", "<b>&x", *self.controller.dataset.class_names]))
        dialog.accept()
        dialog.reject()

    def paste_rows(self):
        dataset = self.controller.dataset
        lines = [[feature.name for feature in dataset.features], *(dataset.values[:3] * [[1], [1.1], [50]])]
        QApplication.clipboard().setText("\n".join("\t".join(map(str, line)) for line in lines))
        self.window.edits.paste_rows.trigger()

    def assess(self):
        self.window.scene.assessing.start(with_subsets=self.random.random() < 0.2)

    def press_on_page(self):
        name = self.random.choice(
            ["Classes", "Importance", "Subsets", "Doubtful labels", "Edits", "New rows"]
        )
        self.window.scene.set_tab(name)
        page = self.window.workspace.panels[name]
        for table in page.findChildren(TableView):
            table.selectRow(self.random.randrange(3))
        buttons = [
            each for each in page.findChildren(QPushButton) if each.isVisible() and "…" not in each.text()
        ]
        if buttons:
            self.random.choice(buttons).click()

    def change_learner(self):
        self.controller.edit(learner=self.random.choice(["lmnn", "lmnn", "lda"]))
        self.controller.edit(rule=self.random.choice(["knn", "soft"]))  # which has a preview

    def restyle(self):
        workspace = self.window.workspace
        legends = workspace.plots.legends
        box = self.random.choice([legends.colour_by, legends.shape_by])
        box.setCurrentIndex(self.random.randrange(box.count()))
        bar = workspace.timeline
        self.random.choice([*bar.overlays.values(), bar.shapes, bar.equal_axes]).trigger()
        if legends.colours.count():
            legends.colours.setCurrentRow(self.random.randrange(legends.colours.count()))
            QTest.keyClick(legends.colours, Qt.Key.Key_Space)

    def change_view(self):
        self.random.choice(list(self.window.workspace.timeline.kinds.values())[:3]).trigger()

    def pick_left_run(self):
        plots = self.window.workspace.plots
        if actions := self.random.choice([plots.before, plots.before, plots.after]).menu.actions():
            self.random.choice(actions).trigger()

    def leave_column_out(self):
        column = self.random.choice(self.controller.dataset.features).name
        self.window.opener.read_again({"roles": {column: Role.IGNORED}})

    def turn_tab(self):
        self.window.scene.set_tab(self.random.choice(["", *self.window.workspace.panels]))


def assert_nothing_stale(window):
    controller, workspace = window.controller, window.workspace
    assert all(run.data.dataset.source == controller.dataset.source for run in controller.runs)
    assert controller.result is None or controller.result.data.dataset is controller.dataset
    assert workspace.scene.left_run in (None, *controller.runs)
    assert controller.result is None or controller.result in controller.runs
    if controller.dataset is None:
        assert controller.comparing.comparison is None
        return
    assert workspace.scene.data.dataset is controller.dataset
    assert window.side_bar.runs.count() == len(controller.runs)
    assert window.runner.is_busy(EDIT) or window.editing.done == edits_of(controller.dataset)
    assert list(workspace.scene.runs) == list(controller.runs)
    if controller.is_settled:
        assert workspace.scene.result is controller.result
        assert window.side_bar.fit_button.text() != "Stop"
        if controller.result:
            fitted = replace(controller.result.settings, auto_seconds=None).on_features(None)
            assert controller.is_out_of_date == (fitted != controller.settings)


def test_random_actions_leave_no_fault_stale_result_or_thread(user, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "effective_n_jobs", lambda _: 1)  # other processes take seconds to start
    user.window.workspace.show()
    user.window.scene.assessing._pause.setInterval(20)
    monkey, shown, started = Monkey(user, tmp_path), set(), set()
    user.window.runner.busy_changed.connect(lambda channel: started.add(channel.partition(":")[0]))
    user.controller.result_shown.connect(lambda result: shown.add(result.seconds))
    user.window.menus.auto.triggered.connect(lambda: started.add("auto"))
    # Timing decides which actions are possible, so it may take a few more to have tried every kind of work.
    for done in range(1, 5 * ACTIONS):
        monkey.act()
        assert_nothing_stale(user.window)
        if done >= ACTIONS and started >= WORK and len(shown) >= 10:
            break
    assert started >= WORK
    assert len(shown) >= 10
    user.controller.fit()
    user.window.close_without_asking()
    QApplication.processEvents()
    assert not user.window.runner.has_threads()
    assert not list(monkey.exports.glob(".*"))
