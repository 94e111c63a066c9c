"""Who learns a linear metric. Each is one entry of `choices.LEARNERS`."""
