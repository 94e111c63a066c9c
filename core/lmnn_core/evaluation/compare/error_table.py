"""The errors of every method on every split, as they come in, and the table that they make."""

from dataclasses import replace

import numpy as np

from lmnn_core.evaluation.compare.method_table import BASELINE
from lmnn_core.evaluation.compare.methods import Errors
from lmnn_core.evaluation.compare.records import Outcome
from lmnn_core.evaluation.compare.significance import Resampling, surviving
from lmnn_core.evaluation.jobs.local import Failure


class ErrorTable:
    def __init__(self, methods: list[str], resampling: Resampling, guesses: list[Errors]) -> None:
        """`guesses` are the errors, on each split, of always naming the commonest class."""
        self.resampling = resampling
        self.guessing = np.array([guess.plain for guess in guesses])
        self._balanced_guessing = np.array([guess.balanced for guess in guesses])
        self.errors = {method: np.full(len(guesses), np.nan) for method in methods}
        self._balanced = {method: np.full(len(guesses), np.nan) for method in methods}
        self._problems: dict[str, dict[int, str]] = {method: {} for method in methods}

    def add(self, method: str, split: int, result: Errors | Failure) -> None:
        if isinstance(result, Failure):
            self._problems[method][split] = result.text
        else:
            self.errors[method][split], self._balanced[method][split] = result.plain, result.balanced
            if result.caveat:
                self._problems[method][split] = result.caveat

    def beats_guessing(self, method: str) -> bool:
        """Where one class dominates, a method can beat its rivals just by naming that class more often."""
        is_lower = self.resampling.is_lower
        return is_lower(self.errors[method], self.guessing) or is_lower(
            self._balanced[method], self._balanced_guessing
        )

    def outcomes(self) -> tuple[Outcome, ...]:
        outcomes = [self._outcome(method) for method in self.errors]
        clear = surviving({each.method: each.p_value for each in outcomes if each.p_value is not None})
        return tuple(replace(each, is_clear=each.method in clear) for each in outcomes)

    def _outcome(self, method: str) -> Outcome:
        errors, problems, resampling = self.errors[method], self._problems[method], self.resampling
        differences = errors - self.errors[BASELINE] if method != BASELINE else errors[:0]
        return Outcome(
            method,
            tuple(None if np.isnan(error) else float(error) for error in errors),
            resampling.estimate(errors),
            resampling.estimate(self._balanced[method]),
            resampling.estimate(differences, lowest=-1.0),
            resampling.p_value(differences),
            problem=problems[min(problems)] if problems else None,
        )
