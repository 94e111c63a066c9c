"""All that a pipeline may learn from."""

from dataclasses import dataclass, replace
from typing import Self

from lmnn_core.data.prepare.features import Preparation
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Training:
    rows: Floats  # (n, d) prepared features
    labels: Ints
    groups: Ints | None = None
    preparation: Preparation | None = None  # what made the rows, where they come from a table
    class_count: int = 0  # where some of the last classes may have no row

    @classmethod
    def of(cls, data: PreparedData) -> Self:
        dataset = data.dataset
        return cls(
            data.features, dataset.labels, dataset.groups, data.preparation, len(dataset.class_names)
        ).only(data.train)

    @property
    def classes(self) -> int:
        return self.class_count or int(self.labels.max()) + 1

    def only(self, kept: Ints) -> Self:
        groups = None if self.groups is None else self.groups[kept]
        return replace(
            self, rows=self.rows[kept], labels=self.labels[kept], groups=groups, class_count=self.classes
        )
