"""The failures that reach a user as a sentence, without a traceback."""


class InputError(ValueError):
    """The data, a setting or a path can't be used. The message names the cause and the way out."""


class Cancelled(Exception):
    """The user stopped work that has no partial result to keep."""


class HoldsRows(InputError):
    """An export would give training rows away, and the user has not agreed to that."""


class TooSlow(InputError):
    """A job passed its time limit, or would have. Others like it are not worth starting."""


OUT_OF_MEMORY = "There was not enough memory for that. Fewer rows, or PCA, would need less."
