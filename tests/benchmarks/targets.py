"""How a benchmark ends: it names each target that it missed, and fails on one that the manual doesn't own."""

import sys

# docs/benchmarks.md gives each of these with its target and its measured figure.
PUBLISHED_MISSES = {
    "Banking77 against logistic regression",
    "TREC against logistic regression",
    "Fashion-MNIST against logistic regression",
    "the blend against the forest",
    "repeated rows, one label each",
    "opening a file against pandas",
    "letters, energy",
}


def conclude(misses):
    misses = list(misses)
    for miss in misses:
        print(f"MISSED{', as published' * (miss in PUBLISHED_MISSES)}: {miss}")
    sys.exit(int(not PUBLISHED_MISSES.issuperset(misses)))
