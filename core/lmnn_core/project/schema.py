"""Version 1 of the .lmnn file, key by key, as docs/file-format.md describes it.

The keys and words here are public, and no class is named in a file. When a field of a record is renamed, its
key stays: give that `Record` a function that translates. A key that is added is absent from earlier files,
which `Record` refuses: it needs a default there.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from lmnn_core.data.dataset import Dataset, Feature, ReadOptions, Role
from lmnn_core.data.prepare.features import Preparation
from lmnn_core.data.samples import PREFIX
from lmnn_core.evaluation.auto.trial import Trial
from lmnn_core.evaluation.compare.records import METHODS, Comparison, Estimate, Outcome
from lmnn_core.evaluation.score import Score
from lmnn_core.notices import Notice, Remedy
from lmnn_core.project.kinds import (
    COUNT,
    FLAG,
    NUMBER,
    OBJECT,
    TEXT,
    Array,
    Choice,
    Many,
    Maybe,
    Named,
    Plain,
    Record,
    TextColumn,
)
from lmnn_core.run.result import Impostors
from lmnn_core.settings import FitSettings, PreparationSettings, SolverSettings, SplitSettings
from lmnn_core.solvers.solution import Certificate, ProgrammeSize, Round, Solution, Status

FORMAT = "lmnn-explorer"
VERSION = 1


def absolute_source(source: str) -> str:
    """So that it still names the file when the work is opened from another folder."""
    return source if not source or source.startswith(PREFIX) else str(Path(source).absolute())


_SOURCE = Plain("text", (str,), absolute_source)
_INDICES, _VECTOR, _MATRIX = Array(np.int64, 1), Array(np.float64, 1), Array(np.float64, 2)
_ROLE = Choice(
    {
        "class": Role.CLASS,
        "numeric": Role.NUMERIC,
        "category": Role.CATEGORY,
        "note": Role.NOTE,
        "group": Role.GROUP,
        "ignored": Role.IGNORED,
    }
)
_STATUS = Choice(
    {
        "optimal": Status.OPTIMAL,
        "converged": Status.CONVERGED,
        "stalled": Status.STALLED,
        "time_limit": Status.TIME_LIMIT,
        "cancelled": Status.CANCELLED,
        "uncertified": Status.UNCERTIFIED,
    }
)
_PART = Choice({part: part for part in ("reading", "split", "preparation", "solver")})
_REMEDY = Record(Remedy, label=TEXT, part=_PART, changes=OBJECT)
_NOTICES = Many(Record(Notice, code=TEXT, text=TEXT, remedy=Maybe(_REMEDY)))
_FEATURES = Many(Record(Feature, name=TEXT, categories=Maybe(Many(TEXT)), decimal=TEXT))

_DATASET = Record(
    Dataset,
    name=TEXT,
    source=_SOURCE,
    features=_FEATURES,
    values=_MATRIX,
    label_name=TEXT,
    class_names=Many(TEXT),
    labels=_INDICES,
    row_numbers=_INDICES,
    options=Record(
        ReadOptions,
        label=Maybe(TEXT),
        group=Maybe(TEXT),
        roles=Named(_ROLE),
        part=Maybe(TEXT),
        header_row=Maybe(COUNT),
        separator=Maybe(TEXT),
        test_source=Maybe(_SOURCE),
        decimal=Maybe(TEXT),
        merge_spellings=FLAG,
        drop_duplicates=FLAG,
    ),
    notes=Named(TextColumn()),
    group_name=Maybe(TEXT),
    groups=Maybe(_INDICES),
    is_test=Maybe(Array(np.bool_, 1)),
    image_layout=Maybe(Array(np.int64, 2)),
    notices=_NOTICES,
)

_SETTINGS = Record(
    FitSettings,
    split=Record(
        SplitSettings, test_share=NUMBER, seed=COUNT, train_rows=Maybe(COUNT), test_rows=Maybe(COUNT)
    ),
    preparation=Record(PreparationSettings, scale=TEXT, missing=TEXT, pca=Maybe(COUNT)),
    solver=Record(
        SolverSettings,
        n_neighbors=COUNT,
        mu=NUMBER,
        solver=TEXT,
        tol=NUMBER,
        max_time=Maybe(NUMBER),
        ridge=NUMBER,
        passes=COUNT,
        diagonal=FLAG,
        n_components=Maybe(COUNT),
        n_jobs=Maybe(COUNT),
    ),
    rule=TEXT,
    auto_seconds=Maybe(NUMBER),
    classroom=FLAG,
)

# A `PreparedData` without the dataset, and without the features, which follow from the rest.
_SPLIT = Record(
    SimpleNamespace,
    train=_INDICES,
    test=_INDICES,
    preparation=Record(
        Preparation,
        columns=_FEATURES,
        fill=_VECTOR,
        input_columns=_INDICES,
        input_categories=_INDICES,
        unit_length=FLAG,
        centre=_VECTOR,
        scale=_VECTOR,
        axes=Maybe(_MATRIX),
        had_missing=FLAG,
    ),
    notices=_NOTICES,
)

_CERTIFICATE = Record(Certificate, pull=NUMBER, push=NUMBER, lower_bound=NUMBER)
_IMPOSTORS = Record(Impostors, inside_perimeter=COUNT, in_band=COUNT, violation=NUMBER)
_PASS = Record(
    Solution,
    components=_MATRIX,
    targets=Array(np.int64, 2),
    status=_STATUS,
    certificate=_CERTIFICATE,
    ridge=NUMBER,
    size=Record(ProgrammeSize, matrix_variables=COUNT, triplets=COUNT, working_set=COUNT),
    history=Many(Record(Round, seconds=NUMBER, certificate=_CERTIFICATE, working_set=COUNT)),
    smoothing=NUMBER,
)
_SCORE = Record(
    Score,
    train_predictions=Maybe(_INDICES),
    test_predictions=_INDICES,
    train_error=Maybe(NUMBER),
    test_error=Maybe(NUMBER),
    train_error_by_k=_VECTOR,
    test_error_by_k=_VECTOR,
)
# A `FitResult` with the index of its split in place of `data`.
_RUN = Record(
    SimpleNamespace,
    settings=_SETTINGS,
    split=COUNT,
    passes=Many(_PASS),
    euclidean_scale=NUMBER,
    before=_IMPOSTORS,
    after=_IMPOSTORS,
    scores=Named(_SCORE),
    notices=_NOTICES,
    seconds=NUMBER,
    class_components=Maybe(Array(np.float64, 3)),
    trials=Many(Record(Trial, settings=_SETTINGS, error=NUMBER)),
)

_ESTIMATE = Maybe(Record(Estimate, mean=NUMBER, low=NUMBER, high=NUMBER))
_OUTCOME = Record(
    Outcome,
    method=Choice({method: method for method in METHODS}),
    errors=Many(Maybe(NUMBER)),
    error=_ESTIMATE,
    balanced_error=_ESTIMATE,
    difference=_ESTIMATE,
    p_value=Maybe(NUMBER),
    is_clear=FLAG,
    problem=Maybe(TEXT),
)
_COMPARISON = Record(
    Comparison,
    settings=_SETTINGS,
    splits=COUNT,
    outcomes=Many(_OUTCOME),
    verdict=TEXT,
    design=TEXT,
    guessing_error=NUMBER,
    is_complete=FLAG,
)

PROJECT = Record(
    SimpleNamespace,
    dataset=_DATASET,
    settings=_SETTINGS,
    splits=Many(_SPLIT),
    runs=Many(_RUN),
    shown=Maybe(COUNT),
    comparison=Maybe(_COMPARISON),
    view=OBJECT,
)
