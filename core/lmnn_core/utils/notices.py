"""Things worth telling the user that don't stop the work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from lmnn_core.utils.errors import InputError


@dataclass(frozen=True)
class Remedy:
    """One click: `changes` are fields of `ReadOptions`, or else keywords of `FitSettings.changed`."""

    label: str
    part: Literal["reading", "split", "preparation", "solver", "fit"]
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class Notice:
    code: str
    text: str
    remedy: Remedy | None = None


class MendableError(InputError):
    """A refusal with ways on, which the window offers as buttons. Its message names their option."""

    def __init__(self, text: str, *remedies: Remedy) -> None:
        super().__init__(text)
        self.remedies = remedies
