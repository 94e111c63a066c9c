"""One-click changes to a reading that several notices offer."""

from collections.abc import Iterable

from lmnn_core.data.dataset import Dataset, Role
from lmnn_core.data.table import Findings, reread
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import quoted


def leave_out(dataset: Dataset, features: Iterable[int], findings: Findings) -> Remedy | None:
    """None where no feature would be left, or where one is only a part of its column."""
    chosen = [dataset.features[index] for index in features]
    if len(chosen) == len(dataset.features) or any(feature.part_of for feature in chosen):
        return None
    names = [feature.name for feature in chosen]
    label = quoted(names[0], 24) if len(names) == 1 else f"these {len(names):,} columns"
    roles = {**dataset.options.roles, **dict.fromkeys(names, Role.IGNORED)}
    # The class is pinned, since its guess depends on the other columns, unless it is in dispute.
    return reread(f"Leave out {label}", roles=roles, label=None if findings.objection else dataset.label_name)
