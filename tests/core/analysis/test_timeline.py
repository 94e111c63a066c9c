from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitted import blobs, count_by_loops, count_result_by_loops, fit, fitted, sample
from lmnn_core.analysis import confusion, timeline_scan
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.analysis.timeline_scan import compute_timeline, scan_timeline
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.settings import SplitSettings
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor

FITS = [("wine", {}), ("balance", {}), ("iris", {"mu": 0.2, "passes": 3}), ("wine", {"n_components": 1})]


def table_of(pairs, labels):
    lines = np.unique(labels, return_inverse=True)[1]
    table = np.zeros((lines.max() + 1,) * 2, int)
    for row, impostor in pairs:
        table[lines[row], lines[impostor]] += 1
    return table


def check_frame(timeline, frame, labels, first, now):
    impostors = timeline.impostors(frame)
    assert (impostors.count, impostors.inside_perimeter) == (len(now.pairs), len(now.inside))
    assert impostors.violation == pytest.approx(now.violation, rel=1e-9, abs=1e-7)
    changes = first.pairs - now.pairs, first.pairs & now.pairs, now.pairs - first.pairs
    for table, pairs in zip(timeline.impostor_changes(frame), changes, strict=True):
        np.testing.assert_array_equal(table, table_of(pairs, labels))
    np.testing.assert_allclose(timeline.clearances(frame).T, [now.radius, now.nearest], rtol=1e-5, atol=1e-6)
    assert set(np.flatnonzero(timeline.has_impostor[frame])) == {row for row, _ in now.pairs}
    if frame in (0, LAST_FRAME):
        end = frame // LAST_FRAME
        np.testing.assert_allclose(timeline.row_loss[end], now.loss, rtol=1e-9, atol=1e-7)
        counts = np.bincount([row for row, _ in now.pairs], minlength=len(labels))
        np.testing.assert_array_equal(timeline.row_impostors[end], counts)


@pytest.mark.parametrize(("name", "solver"), FITS)
def test_both_ends_and_the_middle_equal_a_count_by_loops(name, solver):
    result = fitted(name, **solver)
    timeline, first = compute_timeline(result), count_result_by_loops(result, 0)
    labels = result.data.dataset.labels[result.data.train]
    for frame in (0, 7, 50, LAST_FRAME):
        check_frame(timeline, frame, labels, first, count_result_by_loops(result, TIMES[frame]))


@pytest.mark.parametrize(("name", "solver"), FITS)
def test_the_ends_are_those_that_the_fit_reports(name, solver):
    result = fitted(name, **solver)
    timeline = compute_timeline(result)
    for frame, reported in ((0, result.before), (LAST_FRAME, result.after)):
        assert timeline.impostors(frame) == replace(reported, violation=pytest.approx(reported.violation))
    assert timeline.row_loss[1].sum() == pytest.approx(result.solution.certificate.objective)


@given(st.integers(0, 10**6), st.integers(4, 70), st.integers(1, 9), st.integers(2, 9), st.booleans())
def test_any_metric_on_any_rows_with_ties_and_lone_rows(seed, n, d, class_count, is_grid):
    random = np.random.default_rng(seed)
    points = random.integers(0, 3, (n, d)).astype(float) if is_grid else random.normal(size=(n, d))
    labels = np.append([0, 1], random.integers(0, class_count, n - 2))
    factor, scale = random.normal(size=(random.integers(1, d + 1), d)), random.choice([0.01, 1, 4])
    with Threads(2) as threads:
        targets = find_targets(points, labels, 3, threads)
        timeline = scan_timeline(points * np.sqrt(scale), points @ factor.T, labels, targets, 0.3, threads)

    def counted(frame):
        matrix = (1 - TIMES[frame]) * scale * np.eye(d) + TIMES[frame] * factor.T @ factor
        return count_by_loops(points, labels, targets, matrix, 0.3)

    for frame in (0, random.integers(1, LAST_FRAME), LAST_FRAME):
        check_frame(timeline, frame, labels, counted(0), counted(frame))


def test_many_blocks_and_thinned_rivals_change_nothing(monkeypatch):
    monkeypatch.setattr(timeline_scan, "_MOST_CANDIDATES", 20)
    result = fit(blobs(4, 5, rows_each=200, apart=2))
    labels = result.data.dataset.labels[result.data.train]
    shares = []
    timeline = compute_timeline(result, Monitor(shares.append))
    assert len(shares) > 1
    check_frame(timeline, 30, labels, count_result_by_loops(result, 0), count_result_by_loops(result, 0.3))


@pytest.mark.parametrize("name", ["wine", "balance"])
@pytest.mark.parametrize("factor", [1000, 0.001])
def test_the_count_before_is_free_of_units(name, factor):
    scaled = fit(replace(sample(name), values=sample(name).values * factor))
    assert compute_timeline(scaled).impostors(0).count == fitted(name).before.count


def test_wrong_labels_lead_in_remaining_loss():
    digits, train = sample("digits"), fitted("digits", max_time=0.01).data.train
    random = np.random.default_rng(0)
    changed = random.choice(len(train), len(train) // 20, replace=False)
    labels = digits.labels.copy()
    labels[train[changed]] = (labels[train[changed]] + random.integers(1, 10, len(changed))) % 10
    result = fit(replace(digits, labels=labels, is_test=~np.isin(np.arange(len(labels)), train)))
    first_tenth = np.argsort(-compute_timeline(result).row_loss[1])[: len(train) // 10]
    assert np.isin(changed, first_tenth).mean() >= 0.9


def test_the_smallest_of_very_many_classes_share_one_line(monkeypatch):
    monkeypatch.setattr(confusion, "MOST_CLASSES", 3)
    result = fit(blobs(6, 2), split=SplitSettings(test_share=0))
    timeline = compute_timeline(result)
    assert timeline.lines.names(result.data.dataset.class_names) == ["0", "1", "2", "all other classes"]
    lumped = np.minimum(result.data.dataset.labels, 3)
    expected = table_of(count_result_by_loops(result, 1).pairs, lumped)
    np.testing.assert_array_equal(timeline.impostor_changes(LAST_FRAME).present, expected)


def test_it_can_be_stopped():
    with pytest.raises(Cancelled):
        compute_timeline(fitted("wine"), Monitor(should_stop=lambda: True))
