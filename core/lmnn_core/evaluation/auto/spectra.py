"""Chooses the pretreatment of spectra, and the ridge, by cross-validation inside the training rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.spectrum import LIGHT, Spectrum
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.kernel_ridge import predict_on_grid
from lmnn_core.model.rules.smoother import SPECTRAL_GRID
from lmnn_core.model.spectral_parts import half_whitening
from lmnn_core.model.training import fit_pipeline
from lmnn_core.preprocessing.prepared_data import Training, prepare_all
from lmnn_core.preprocessing.spectra import points_in_range, treatable
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.splits import Fold, k_fold

_Key = TypeVar("_Key")

_RIDGES = {0.03: 0.003, 0.3: 3.0}  # each with the one beyond it, which is tried if it wins
_MOST_ROWS, _MOST_ROWS_IF_AUTO = 300, 600  # that the choice is made on
_FOLDS = 5
_WINDOWS = (11, 25)
_POINTS_PER_WINDOW = 3
_FEWEST_TO_CUT = 40  # points
_NOISY_SHARE, _LOUD = 0.5, 5  # of a point's spread, where pure noise has 2.4; times the quiet points' noise
_COST_OF_NOISE = 10  # the quiet points that are worth keeping a noisy one for
_MOST_DARK = 0.1  # the share of values up to 0. With more they are no light, but its derivative or the like


def pretreatments_to_try(spectrum: Spectrum, points: int, is_thorough: bool = False) -> list[str]:
    """Lists the usual ones, the mildest first."""
    windows = [each for each in _WINDOWS if _POINTS_PER_WINDOW * each <= points] or [5]
    filters = [f"{name}:{window}" for window in windows for name in ("d1", "d2")]
    found = ["smooth:5", "snv", *filters, *(f"snv,{each}" for each in filters)]
    if is_thorough:
        found += ["msc", "detrend", "snv,detrend", f"smooth:{windows[-1]}", f"{filters[0]},snv"]
        found += [f"{filters[-1]},snv"]
    if spectrum.intensity not in LIGHT:
        return found
    return [f"absorbance,{each}" for each in found] + (found if is_thorough else [])


def with_pretreatment(
    dataset: Dataset,
    settings: FitSettings,
    monitor: Monitor,
    loss: Callable[[Training, list[Fold], Monitor], float] | None = None,
) -> FitSettings:
    """Settles a pretreatment of "auto" by the least `loss` on folds, which is a smoother's unless given.

    Where no range is given and an end of the spectra is noise, the range without it is tried too.
    """
    asked = settings.preparation
    if asked.pretreat != "auto":
        return settings
    if (spectrum := treatable(dataset.spectrum)) is None or settings.metric:
        return settings.changed(pretreat="none")
    is_auto = settings.auto_budget is not None
    sample = _sample(dataset, settings, _MOST_ROWS_IF_AUTO if is_auto else _MOST_ROWS)
    if (sample.values[:, points_in_range(spectrum, asked)] <= 0).mean() > _MOST_DARK:
        spectrum = replace(spectrum, intensity="")
    ranges = [asked.range]
    # Under "drop", another range would drop other rows, and so change the split.
    if not asked.range and asked.missing != "drop":
        ranges += filter(None, [quiet_range(sample.values[:, spectrum.columns], spectrum.axis)])
    candidates = [
        settings.changed(pretreat=name, range=span)
        for span in ranges
        for points in [points_in_range(spectrum, replace(asked, range=span))]
        for name in pretreatments_to_try(spectrum, len(points), is_auto)
    ]
    folds = k_fold(sample.target, _FOLDS, np.random.default_rng(settings.split.seed))

    def loss_of(candidate: FitSettings) -> float:
        return (loss or _smoother_loss)(prepare_all(sample, candidate, monitor.quiet()), folds, monitor)

    return _best(
        candidates if folds else candidates[:1], loss_of, settings, "Choosing the pretreatment", monitor
    )


def quiet_range(spectra: Floats, axis: Floats) -> str | None:
    """Gives the range without noisy ends, as where a detector or a window gives out, if there are any."""
    from scipy.ndimage import uniform_filter1d

    spectra = spectra[~np.isnan(spectra).any(axis=1)]
    if len(spectra) < 2 or len(axis) < _FEWEST_TO_CUT:
        return None
    deviations = spectra - spectra.mean(axis=0)
    # Neighbouring points share their signal, so what they don't share is noise.
    roughness = np.pad(np.abs(np.diff(deviations, 2)).mean(axis=0), 1, "edge")
    noise, spread = (
        uniform_filter1d(each, _WINDOWS[0]) for each in (roughness, np.abs(deviations).mean(axis=0))
    )
    is_noisy = (noise > _NOISY_SHARE * spread) & (noise > _LOUD * np.quantile(noise, 0.25))
    worth = np.append(0, np.cumsum(np.where(is_noisy, -_COST_OF_NOISE, 1)))
    end = int((worth - np.minimum.accumulate(worth)).argmax())
    kept = axis[worth[: end + 1].argmin() : end]
    return f"{kept.min():.8g}:{kept.max():.8g}" if _FEWEST_TO_CUT / 2 <= len(kept) < len(axis) else None


def with_ridge(dataset: Dataset, settings: FitSettings, monitor: Monitor) -> FitSettings:
    """Settles the ridge, if that is asked for, by the squared error of a linear metric's smoother."""
    if not settings.auto_ridge or settings.learner != "lmnn" or settings.metric:
        return settings.changed(auto_ridge=False)
    training = prepare_all(_sample(dataset, settings, _MOST_ROWS), settings, monitor.quiet())
    plain = settings.rough().changed(
        feature_map="linear", rule="smooth", passes=1, balance=False, n_components=None, n_jobs=1
    )

    @cache
    def loss_of(ridge: float) -> float:
        _, learned = fit_pipeline(training, plain.changed(ridge=ridge), monitor.quiet())
        if not learned.folds or learned.out_of_fold is None:
            return 0.0
        return float(learned.folds.truth.brier_losses(learned.out_of_fold).mean())

    text = "Choosing the ridge"
    first = _best(list(_RIDGES), loss_of, settings, text, monitor)
    return settings.changed(ridge=_best([first, _RIDGES[first]], loss_of, settings, text, monitor))


def _best(
    candidates: list[_Key],
    loss_of: Callable[[_Key], float],
    settings: FitSettings,
    text: str,
    monitor: Monitor,
) -> _Key:
    """Gives the first with the least loss. Stop raises `Cancelled`."""

    def judge(place: int) -> float:
        monitor.step(text, place / len(candidates))
        return round(loss_of(candidates[place]), 12)

    if len(candidates) == 1:
        return candidates[0]
    with Threads(settings.solver.n_jobs, monitor) as threads:
        losses = threads.map(judge, range(len(candidates)))
    monitor.check()
    return candidates[int(np.argmin(losses))]


def _sample(dataset: Dataset, settings: FitSettings, most: int) -> Dataset:
    rows = np.sort(np.random.default_rng(settings.split.seed).permutation(len(dataset.labels))[:most])
    return (
        dataset.only(rows) if len(dataset.labels) > most and dataset.target.only(rows).can_train else dataset
    )


def _smoother_loss(training: Training, folds: list[Fold], monitor: Monitor) -> float:
    """A smoother on plain distances stands in for the whole fit, at a small share of its cost."""
    outcomes, losses = training.target.outcomes, []
    outcomes = (outcomes - outcomes.mean(axis=0)) / (outcomes.std() or 1)
    for points in (training.features, training.features * half_whitening(training.features)):
        errors: Floats = np.zeros(SPECTRAL_GRID[1].shape)
        for fold in folds:
            monitor.check()
            predictions = predict_on_grid(
                points[fold.validation], points[fold.train], outcomes[fold.train], *SPECTRAL_GRID, True
            )
            errors += np.square(predictions - outcomes[fold.validation]).sum(axis=(2, 3))
        losses.append(errors.min())
    return float(min(losses)) / len(outcomes)
