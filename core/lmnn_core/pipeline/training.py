"""All that a pipeline may learn from."""

from dataclasses import dataclass
from typing import Self

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.prepare.prepared_data import PreparedData


@dataclass(frozen=True, eq=False)
class Training:
    rows: Floats  # (n, d) prepared features
    labels: Ints
    groups: Ints | None = None

    @classmethod
    def of(cls, data: PreparedData) -> Self:
        return cls(data.features, data.dataset.labels, data.dataset.groups).only(data.train)

    def only(self, kept: Ints) -> Self:
        return type(self)(
            self.rows[kept], self.labels[kept], None if self.groups is None else self.groups[kept]
        )
