from dataclasses import replace

import numpy as np
import pytest

from labelled import ONE_CORE, blobs, near_copies
from lmnn_core.analysis.column_view import view_column
from lmnn_core.analysis.margin import ChosenRow, study_row
from lmnn_core.analysis.row_answer import answer_row
from lmnn_core.data.dataset import Feature, dataset_from_arrays
from lmnn_core.data.edits.edited_dataset import with_new_rows
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.run import fold_models
from lmnn_core.run.assessing import fit_and_judge
from lmnn_core.run.result import FitRequest
from lmnn_core.utils.errors import InputError

SOFT = ONE_CORE.changed(scale="standard", ridge=1.0, rule="soft", test_share=None)


def judged(dataset, **changes):
    return fit_and_judge(FitRequest(dataset, SOFT.changed(**changes)))


@pytest.mark.parametrize("changes", [{}, {"sensitivity": "1=0.9"}], ids=str)
def test_a_known_row_is_answered_as_the_verdict_judged_it_without_its_group(changes):
    run = judged(near_copies(30, 2), **changes)
    groups = run.data.dataset.groups
    for row in range(0, 60, 7):
        answer = answer_row(run, ChosenRow(row))
        assert answer.prediction == run.held_out.predictions[row]
        assert groups[row] not in groups[answer.nearest.rows]
        assert sum(each.contribution for each in answer.reasons) == pytest.approx(
            answer.explained - answer.average, abs=1e-5
        )


def test_a_fold_model_that_is_gone_is_fitted_again_as_it_was():
    run = judged(dataset_from_arrays(*blobs(apart=0.7)))
    first = answer_row(run, ChosenRow(3))
    fold_models._kept.clear()
    assert fold_models.model_at_hand(run, 3) is None
    assert answer_row(run, ChosenRow(3)).reasons == first.reasons
    assert first.explained == pytest.approx(run.cross_validation.confidence[3])


def test_a_new_row_gets_the_answer_and_the_margin_of_a_test_row_with_its_values():
    rows, labels = blobs(apart=3)
    run = judged(with_new_rows(dataset_from_arrays(rows, labels), rows), test_share=0.3)
    row = int(run.held_out.rows[run.held_out.predictions == labels[run.held_out.rows]][0])
    both = ChosenRow(row), ChosenRow(row, is_new=True)
    known, new = (answer_row(run, each) for each in both)
    assert (new.prediction, new.reasons) == (known.prediction, known.reasons)
    np.testing.assert_allclose(*(study_row(run.data, each, run).margin.distances for each in both))


def test_a_reason_has_its_value_beside_what_is_usual():
    labels = (np.arange(41) > 20).astype(int)
    rows = np.column_stack([np.arange(41), np.where(labels, 0, np.arange(41) % 2 + 1), labels + 5])
    features = Feature("age"), Feature("site", ("arm", "leg", "<b>")), Feature("dose")
    dataset = with_new_rows(
        replace(dataset_from_arrays(rows, labels), features=features), np.array([[37.5, 2, np.nan]])
    )
    found = {each.column: each.values for each in answer_row(judged(dataset), ChosenRow(0, True)).reasons}
    assert found == {
        "age": "37.5, usually 10 to 30",
        "site": "<b>, usually arm",
        "dose": "missing, usually 5 to 6",
    }


def test_a_band_is_shown_after_its_pretreatment_and_only_within_the_range():
    random, labels, axis = np.random.default_rng(0), np.arange(40) % 2, np.arange(60.0)
    rows = np.sin(axis / 9) + labels[:, None] * (axis // 2 == 10) + 50 * random.normal(size=(40, 1))
    rows += 0.1 * random.normal(size=rows.shape)
    dataset = replace(dataset_from_arrays(rows, labels), spectrum=Spectrum(np.arange(60), axis, "nm"))
    run = judged(dataset, pretreat="snv", range="10:59")
    assert answer_row(run, ChosenRow(1)).reasons[0].column == "20–21 nm"
    assert view_column(run.data, "20–21 nm").summary.startswith("Highest in '1'")
    with pytest.raises(InputError, match="none that the run uses"):
        view_column(run.data, "0–1 nm")


@pytest.mark.parametrize(
    ("is_number", "column", "summary"),
    [
        (False, "dose", "Highest in '0' (median 10), lowest in '1' (5)"),
        (False, "site", "Class '1' is 100% of 'leg', and 0% of 'arm'"),
        (True, "dose", "The outcome falls with it (rank correlation -1.00)"),
        (True, "site", "Highest in 'leg' (median 1), lowest in 'arm' (0)"),
    ],
)
def test_a_column_tells_which_class_is_high_or_which_way_the_outcome_goes(is_number, column, summary):
    labels = (np.arange(30) % 3 == 0).astype(int)
    rows = np.column_stack([10.0 - 5 * labels, labels])
    rows[1] = np.nan
    dataset = dataset_from_arrays(rows, labels, is_numeric=is_number)
    view = view_column(
        prepare(replace(dataset, features=(Feature("dose"), Feature("site", ("arm", "leg")))), SOFT), column
    )
    assert view.summary == summary
    assert np.flatnonzero(np.isnan(view.points).any(axis=1)).tolist() == [1]
