"""One edit of 60,000 rows, beside one copy of their values. Run: python tests/benchmarks/edits.py"""

from functools import partial
from timeit import repeat

import numpy as np

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.edits.edit import leave_out, merge, relabel
from lmnn_core.data.edits.edited_dataset import edited, with_edits
from lmnn_core.data.edits.reloading import carry_edits

ROWS, EARLIER_EDITS = 60_000, 200


def main():
    random = np.random.default_rng(0)
    for width in (20, 784):
        original = dataset_from_arrays(random.normal(size=(ROWS, width)), random.integers(10, size=ROWS))
        dataset = with_edits(original, [relabel([row + 1], "2") for row in range(EARLIER_EDITS)])
        work = {
            "copy the values": dataset.values.copy,
            "relabel": partial(edited, dataset, relabel([500], "3")),
            "merge": partial(edited, dataset, merge(["1", "2"], "1")),
            "undo": partial(with_edits, dataset, dataset.edits[:-1]),
            "leave out": partial(edited, dataset, leave_out([500])),
            "reload": partial(carry_edits, dataset, original),
        }
        for name, call in work.items():
            print(f"{width:4} features, {name:16}{1000 * min(repeat(call, number=1, repeat=3)):8.1f} ms")


if __name__ == "__main__":
    main()
