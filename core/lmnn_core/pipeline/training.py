"""All that a pipeline may learn from."""

from dataclasses import dataclass, replace
from typing import Self

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.prepare.features import Preparation
from lmnn_core.data.prepare.prepared_data import PreparedData


@dataclass(frozen=True, eq=False)
class Training:
    rows: Floats  # (n, d) prepared features
    labels: Ints
    groups: Ints | None = None
    preparation: Preparation | None = None  # what made the rows, where they come from a table

    @classmethod
    def of(cls, data: PreparedData) -> Self:
        return cls(data.features, data.dataset.labels, data.dataset.groups, data.preparation).only(data.train)

    def only(self, kept: Ints) -> Self:
        groups = None if self.groups is None else self.groups[kept]
        return replace(self, rows=self.rows[kept], labels=self.labels[kept], groups=groups)
