"""Holds Play, the slider from plain distance to the learned metric, and the menu of views."""

from PySide6.QtCore import QElapsedTimer, QPointF, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QActionGroup, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QMenu, QSlider, QVBoxLayout, QWidget

from lmnn_core.analysis.projection import Kind, View
from lmnn_core.analysis.timeline import LAST_FRAME
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.plot_style import CLASS_VARIABLE
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.buttons import button, flat_button
from lmnn_gui.widgets.panel import Panel, choice

FRAME_MS = 25
_KINDS = {
    Kind.PRINCIPAL: ("Principal axes", "The plane in which the rows spread most."),
    Kind.CLASSES: ("Class axes", "The plane that parts unlike rows best (LDA)."),
    Kind.FEATURES: ("Two features", "Any two features, each with what the metric mixes into it."),
    Kind.TSNE: ("t-SNE", "A map of neighbourhoods, whose distances mean nothing. It takes some seconds."),
}
_OVERLAYS = {
    "has_rings": ("&Rings on wrong rows", "Also the boxes on rows that change class between two runs."),
    "has_ellipses": (
        "&Ellipses",
        "Each would hold 95% of the rows of its colour, if they were normally distributed.",
    ),
    "has_arrows": ("Feature arro&ws", "Where a rise of one standard deviation in a feature moves a row."),
}
_HELD_OUT_HELP = (
    "Show in After where each row fell under a metric that had not seen it. The rows that a metric was "
    "fitted on come apart even if what is predicted is noise."
)


class TimelineBar(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Timeline", "From plain distance to the learned metric.")
        self.play = flat_button("", "Watch plain distance turn into the learned metric.", self.toggle_play)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, LAST_FRAME)
        self.slider.setAccessibleName("Timeline, from plain distance to the learned metric")
        self.slider.setToolTip(
            theme.tooltip("Blend the two metrics: the points and every impostor view follow.")
        )
        self.slider.valueChanged.connect(self._seek)
        self.features = [
            choice(name, f"The feature on the {name.lower()}.", [])
            for name in ("Horizontal axis", "Vertical axis")
        ]
        self.view_menu = QMenu(self, toolTipsVisible=True)
        self._fill_menu()
        self._chooser = button("View", "How the rows are flattened onto the screen, and what else is drawn.")
        self._chooser.setMenu(self.view_menu)
        self._names: tuple[str, ...] = ()
        self._timer = QTimer(self, interval=FRAME_MS // 2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self._clock = QElapsedTimer()
        self._first_frame = 0
        self._lay_out()
        self._show_view()
        for box in self.features:
            box.currentIndexChanged.connect(self._choose_view)
        self.follow(self._show_frame, Part.FRAME | Part.RESULT)
        self.follow(self._show_held_out, Part.FRAME | Part.PROJECTION | Part.HELD_OUT | Part.MISTAKES)
        self.follow(self._show_view, Part.DATA | Part.WAITING | Part.AXES | Part.STYLE)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def toggle_play(self) -> None:
        if self.is_playing or self.scene.fitted is None:
            self.pause()
            return
        self._first_frame = self.scene.frame % LAST_FRAME
        self._clock.start()
        self._timer.start()
        self._show_button()
        self.scene.set_frame(self._first_frame)

    def pause(self) -> None:
        self._timer.stop()
        self._show_button()

    def _fill_menu(self) -> None:
        scene, group = self.scene, QActionGroup(self)
        self.kinds = {kind: group.addAction(self._add_switch(*words)) for kind, words in _KINDS.items()}
        group.triggered.connect(self._choose_view)
        self.view_menu.addSeparator()
        self.held_out = self._add_switch("As &held out", _HELD_OUT_HELP)
        self.held_out.triggered.connect(self._choose_held_out)
        self.view_menu.addSeparator()
        self.overlays = {field: self._add_switch(*words) for field, words in _OVERLAYS.items()}
        for field, action in self.overlays.items():
            action.toggled.connect(lambda is_on, field=field: scene.restyle(**{field: is_on}))
        self.shapes = self._add_switch("&Shapes", "Let the points' shapes stand for a second column.")
        self.shapes.triggered.connect(lambda is_on: scene.restyle(shape=CLASS_VARIABLE if is_on else None))
        self.equal_axes = self._add_switch("E&qual axes", "Draw both axes to one scale, as true shapes need.")
        self.equal_axes.toggled.connect(scene.set_equal_axes)

    def _add_switch(self, text: str, explanation: str) -> QAction:
        action = self.view_menu.addAction(text)
        action.setCheckable(True)
        action.setToolTip(theme.tooltip(explanation))
        return action

    def _lay_out(self) -> None:
        main = QHBoxLayout()
        main.addWidget(self.play)
        main.addWidget(theme.plain_label("Plain distance", muted=True))
        main.addWidget(self.slider, 1)
        main.addWidget(theme.plain_label("Learned metric", muted=True))
        main.addSpacing(2 * PADDING)
        main.addWidget(self._chooser)
        self._feature_line = QWidget()
        line = QHBoxLayout(self._feature_line)
        line.setContentsMargins(0, 0, 0, 0)
        for name, box in zip(("Across", "Up"), self.features, strict=True):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            line.addWidget(theme.plain_label(name, muted=True))
            line.addWidget(box, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(PADDING, 2, PADDING, 4)
        layout.setSpacing(2)
        layout.addLayout(main)
        layout.addWidget(self._feature_line)

    def _seek(self, frame: int) -> None:
        self.pause()
        self.scene.set_frame(frame)

    def _advance(self) -> None:
        # By the clock: a slow screen skips frames, and the film takes as long as ever.
        frame = min(self._first_frame + self._clock.elapsed() // FRAME_MS, LAST_FRAME)
        if frame == LAST_FRAME:
            self.pause()
        self.scene.set_frame(frame)

    def _show_frame(self) -> None:
        has_result = self.scene.fitted is not None
        self.play.setEnabled(has_result)
        self.slider.setEnabled(has_result)
        with QSignalBlocker(self.slider):
            self.slider.setValue(self.scene.frame)
        if not (has_result and self.is_playing):
            self.pause()

    def _choose_held_out(self) -> None:
        is_wanted = self.held_out.isChecked()
        self.pause()
        self.scene.show_held_out(is_wanted)

    def _show_held_out(self) -> None:
        run = self.scene.result
        self.held_out.setEnabled(run is not None and len(run.judged_rows) > 0)
        self.held_out.setChecked(self.scene.held_out_points is not None)

    def _show_button(self) -> None:
        self.play.setAccessibleName("Pause" if self.is_playing else "Play")
        self.play.setIcon(_icon(self.is_playing))

    def _show_view(self) -> None:
        data, view = self.scene.data, self.scene.view
        names = () if data is None else data.preparation.feature_names
        noun = self.scene.outcome.words.noun
        self.kinds[Kind.CLASSES].setText(f"{noun.capitalize()} axes")
        self.kinds[view.kind].setChecked(True)
        self.shapes.setChecked(self.scene.style.shape is not None)
        for field in ("has_rings", "has_ellipses"):
            self.overlays[field].setVisible(not self.scene.is_numeric)
        for box, feature in zip(self.features, view.features, strict=True):
            with QSignalBlocker(box):
                if names != self._names:
                    box.clear()
                    box.addItems(names)
                box.setCurrentIndex(min(feature, len(names) - 1))
        self._names = names
        self.equal_axes.setChecked(self.scene.has_equal_axes)
        for field, action in self.overlays.items():
            action.setChecked(getattr(self.scene.style, field))
        self._feature_line.setVisible(view.kind == Kind.FEATURES)

    def _choose_view(self) -> None:
        across, up = (max(box.currentIndex(), 0) for box in self.features)
        kind = next(kind for kind, action in self.kinds.items() if action.isChecked())
        self.scene.set_view(View(kind, (across, up)))


def _icon(is_playing: bool) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours().accent))
        if is_playing:
            painter.drawRect(9, 6, 12, 36)
            painter.drawRect(27, 6, 12, 36)
        else:
            painter.drawPolygon([QPointF(9, 3), QPointF(45, 24), QPointF(9, 45)])
    return QIcon(pixmap)
