"""Numbers, counts and names as sentences write them."""

import math
from collections.abc import Callable, Iterable


def percent(fraction: float) -> str:
    """Never rounds a few rows down to none."""
    if 0 < fraction < 0.001:
        return f"{100 * fraction:.1g}%" if fraction >= 1e-5 else "under 0.001%"
    return f"{round(fraction, 12):z.1%}"  # so that one share reads the same however it was summed


def percent_at_most(fraction: float) -> str:
    """Rounded up, so that a bound still holds as written."""
    value = max(100 * fraction, 1e-4)
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return f"{math.ceil(value / step - 1e-9) * step:g}%"


def number(value: float) -> str:
    """Three significant digits, or all the digits before the point."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e10 else f"{value + 0.0:.3g}"


def compact(value: float) -> str:
    """Three significant digits in few letters."""
    return short(float(f"{value:.3g}"))


def short(value: float) -> str:
    """For an axis or a cell, where room is scarce."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.4g}{suffix}"
    if 0 < abs(value) < 0.000999:
        digits, exponent = f"{value:.3e}".split("e")
        return f"{float(digits):g}e{int(exponent)}"
    return f"{value + 0.0:.5g}"


def duration(seconds: float) -> str:
    """Rounded up, and no finer than a guess deserves."""
    if seconds <= 55:
        return f"{5 * math.ceil(seconds / 5)} s"
    return f"{math.ceil(seconds / 60)} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def moment(t: float) -> str:
    return f"t = {t:.2f}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(text: object, longest: int = 60) -> str:
    text = str(text)
    return f"'{text if len(text) <= longest else text[: longest - 1] + '…'}'"


def listed(names: Iterable[object], most: int = 5, show: Callable[[object], str] = quoted) -> str:
    """'a', 'b' and 3 more."""
    names = list(names)
    shown = [show(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def numbered_rows(numbers: Iterable[int]) -> str:
    """'row 7', or 'rows 7, 9 and 12'."""
    numbers = list(numbers)
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed(numbers, show=str)}"


def comma_joined(names: Iterable[str]) -> str:
    """Joins names as a line of CSV does."""
    return ",".join('"' + name.replace('"', '""') + '"' if {",", '"'} & set(name) else name for name in names)


def exact(value: float) -> str:
    """The fewest digits that read back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def error_text(error: float, unit: str | None) -> str:
    """Words a share of wrong rows, or with a `unit`, which may be empty, the error of a number."""
    return percent(error) if unit is None else f"{number(error)} {unit}".strip()
