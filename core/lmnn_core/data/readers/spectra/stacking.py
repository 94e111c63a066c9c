"""Makes one table of many scans, on an axis that they share or on that of the training rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import floor, log10

import numpy as np
import pyarrow as pa

from lmnn_core.data.dataset import Role
from lmnn_core.data.limits import check_memory, check_size
from lmnn_core.data.parsing.axis import intensity_unit, only_counts
from lmnn_core.data.parsing.interpolation import (
    OTHER_SIZE,
    TrainingAxis,
    extent,
    heights,
    interpolated,
    interpolation,
)
from lmnn_core.data.readers.folders import CLASS, classes_in_file_names
from lmnn_core.data.readers.named_arrays import matrix_table
from lmnn_core.data.readers.spectra.scan import Scan
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.data.table import Findings, Table
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import counted, listed, quoted

FILE, SPECTRUM = "file", "spectrum"
_LEAST_COVERED = 0.8  # of the usual axis: a shorter scan would cost all the others too much


def table_of_scans(name: str, scans: Sequence[Scan], monitor: Monitor) -> Table:
    """Makes the table of one file, whose spectra may have their classes in their titles."""
    table, scans = stacked(name, scans, monitor)
    if len(scans) > 1 and (classes := classes_in_file_names([scan.title for scan in scans])):
        add_classes(table, classes, "the spectra's titles")
    return table


def add_classes(table: Table, classes: Sequence[str], origin: str) -> None:
    table.append(CLASS, pa.chunked_array([classes], pa.string()), Role.CLASS)
    names = [name for name in dict.fromkeys(classes) if name]
    text = f"The classes are taken from {origin}: {listed(names)}."
    table.findings.add("class_in_names", text, doubt=len(classes) < 4 * len(names))


def stacked(name: str, scans: Sequence[Scan], monitor: Monitor) -> tuple[Table, list[Scan]]:
    """Puts scans on their commonest axis, as far as all reach. Gives the table, and the scans in it."""
    findings, (unit, intensity) = Findings(), _shared_units(name, scans)
    axes = {_axis_key(scan): scan.x for scan in scans}
    usual = axes[Counter(map(_axis_key, scans)).most_common(1)[0][0]]
    covered = {key: ~np.isnan(interpolation(usual, np.sort(x))[1]) for key, x in axes.items()}
    covered = {key: is_covered for key, is_covered in covered.items() if is_covered.mean() >= _LEAST_COVERED}
    if short := [scan for scan in scans if _axis_key(scan) not in covered]:
        text = f"Passed over, as too short or coarse for the usual axis of {extent(usual)}: {_named(short)}."
        findings.add("other_axis", text, doubt=True)
    scans = [scan for scan in scans if _axis_key(scan) in covered]
    axis = usual[np.all(list(covered.values()), axis=0)]
    values = _values_at(name, axis, scans, monitor)
    if moved := [scan for scan in scans if not np.array_equal(scan.x, usual)]:
        cut = ", which is as far as all reach" if len(axis) < len(usual) else ""
        text = f"The spectra have {extent(axis)}{cut}. Interpolated from another axis: {_named(moved)}."
        findings.add("interpolated", text)
    _check_sizes(values, scans, findings)
    spectrum = Spectrum(np.arange(len(axis)), axis, unit, intensity)
    return _table(values, _point_names(axis), spectrum, scans, findings), scans


def stacked_onto(name: str, scans: Sequence[Scan], trained: TrainingAxis, monitor: Monitor) -> Table:
    """Puts scans on the training rows' axis, and refuses them if any does not cover what is needed of it."""
    findings, axis = Findings(), trained.spectrum.axis
    _shared_units(name, scans)
    for scan in {_axis_key(scan): scan for scan in scans}.values():
        if only_counts(np.sort(axis)) and not only_counts(np.sort(scan.x)):
            raise InputError(
                f"{scan.file or name} has {extent(scan.x)}, but the training rows' columns were only "
                "numbered, so nothing says where those lie. Give a table with the same columns."
            )
        trained.check_units(scan.file or name, scan.unit, "")
        trained.interpolation_from(scan.file or name, np.sort(scan.x))
    for scan in scans:
        trained.check_units(scan.file or name, "", intensity_unit(scan.intensity, scan.y))
    if moved := [scan for scan in scans if not trained.is_among(scan.x)]:
        trained.report(findings, name if len(moved) == len(scans) else _named(moved), moved[0].x)
    return _table(_values_at(name, axis, scans, monitor), trained.names, trained.spectrum, scans, findings)


def _axis_key(scan: Scan) -> int:
    return hash(scan.x.tobytes())


def _named(scans: Sequence[Scan]) -> str:
    return listed(dict.fromkeys(scan.file or scan.title for scan in scans))


def _shared_units(name: str, scans: Sequence[Scan]) -> tuple[str, str]:
    """Gives the unit of the axis and the kind of intensity. A file that names none goes with the others."""

    def check(what: str, unit_of: Callable[[Scan], str]) -> None:
        by_unit = defaultdict[str, list[Scan]](list)
        for scan in scans:
            by_unit[unit_of(scan)].append(scan)
        by_unit.pop("", None)
        if len(by_unit) > 1:
            kinds = "; ".join(
                f"{unit} in {counted(len(found), 'spectrum', 'spectra')}, such as "
                f"{quoted(found[0].file or found[0].title)}"
                for unit, found in by_unit.items()
            )
            raise InputError(f"{name} mixes units of {what}: {kinds}. Export all in one unit.")

    intensity = max(scan.intensity for scan in scans)
    check("the axis", lambda scan: scan.unit)
    check("intensity", lambda scan: intensity_unit(scan.intensity, scan.y))
    return max(scan.unit for scan in scans), intensity


def _values_at(name: str, axis: Floats, scans: Sequence[Scan], monitor: Monitor) -> Floats:
    check_size(name, len(scans), len(axis))
    check_memory(f"Reading {name}", 2 * len(scans) * len(axis), "Open fewer spectra.")
    values = np.empty((len(scans), len(axis)), order="F")
    for row, scan in enumerate(scans):
        monitor.step("Putting the spectra on one axis", row / len(scans))
        values[row] = scan.y if np.array_equal(scan.x, axis) else interpolated(axis, scan.x, scan.y)
    return values


def _check_sizes(values: Floats, scans: Sequence[Scan], findings: Findings) -> None:
    """Doubts files that name no unit, and fall into two sets of very different sizes."""
    sizes = heights(values)
    order = np.argsort(sizes)
    jumps = np.flatnonzero(sizes[order][1:] > OTHER_SIZE * sizes[order][:-1])
    if len(jumps) and not all(scan.intensity for scan in scans):
        fewer = min(np.split(order, [jumps[-1] + 1]), key=len)
        text = f"The intensities of {_named([scans[row] for row in sorted(fewer)])} differ from the others'"
        findings.add("unit", f"{text} over {OTHER_SIZE}-fold. They may be in another unit.", doubt=True)


def _point_names(axis: Floats) -> list[str]:
    """Names each point by its place, to a hundredth of the finest step."""
    decimals = max(0, 2 - floor(log10(np.abs(np.diff(axis)).min())))
    return [np.format_float_positional(x + 0.0, decimals, trim="-") for x in axis.round(decimals)]


def _table(
    values: Floats, names: Sequence[str], spectrum: Spectrum, scans: Sequence[Scan], findings: Findings
) -> Table:
    """Makes the table, with the files' names first, and titles where a file has several spectra."""
    notes = {FILE: [scan.file for scan in scans]} if scans[0].file else {}
    if len(set(notes.get(FILE, ()))) < len(scans):
        notes = {SPECTRUM: _titles(scans), **notes}
    points = matrix_table(values, names)
    table = Table([], [], points.row_numbers, findings=findings, is_of_scans=True)
    for title, cells in notes.items():
        table.append(title, pa.chunked_array([cells], pa.string()), Role.NOTE)
    for title, cells in zip(names, points.columns, strict=True):
        table.append(title, cells, Role.NUMERIC)
    table.spectrum = Spectrum(
        len(notes) + np.arange(len(names)), spectrum.axis, spectrum.unit, spectrum.intensity
    )
    return table


def _titles(scans: Sequence[Scan]) -> list[str]:
    """Names each spectrum by its title, or where titles repeat by its file and its number there."""
    if len({scan.title for scan in scans} - {""}) == len(scans):
        return [scan.title for scan in scans]
    seen, titles = Counter[str](), []
    for scan in scans:
        seen[scan.file] += 1
        titles.append(f"{scan.file} #{seen[scan.file]}" if scan.file else str(seen[scan.file]))
    return titles
