"""Gives each column a role: the user's choice, else the file's, else a guess that is told to the user."""

from collections.abc import Collection, Sequence

from lmnn_core.data.dataset import FITTED_ROLES, VECTOR_ROLES, Dataset, ReadOptions, Role
from lmnn_core.data.inference.class_column import guess_class, guess_outcome
from lmnn_core.data.inference.column_types import Guess, guess_role, worth_encoding
from lmnn_core.data.parsing.column import Column
from lmnn_core.data.table import Findings, locate, reread
from lmnn_core.data.target import REGRESSION
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import listed, quoted

_MOST_ENCODED = 20  # columns that are looked at for it


def _change_role(label: str, options: ReadOptions, name: str, role: Role) -> Remedy:
    return reread(label, roles={**options.roles, name: role})


def assign_roles(
    name: str, columns: Sequence[Column], extras: Collection[int], options: ReadOptions, findings: Findings
) -> list[Role]:
    """Gives each column a role. Any `extras` hold the class, and are features only by the user's choice."""
    chosen = _chosen_roles(name, [column.name for column in columns], options)
    own = columns[: min(extras, default=len(columns))]
    guesses = [
        Guess(chosen[index]) if index in chosen else guess_role(index, columns if index in extras else own)
        for index in range(len(columns))
    ]
    roles = [guess.role for guess in guesses]
    if Role.CLASS not in chosen.values():  # it tends to end a table, and to lead its extras
        _guess_class(columns, roles, sorted(extras)[::-1] or range(len(columns)), chosen, options, findings)
    for index in extras:
        if index not in chosen and roles[index] in FITTED_ROLES:
            roles[index] = Role.NOTE

    suspects = [index for index, guess in enumerate(guesses) if guess.is_doubtful and index not in extras]
    _settle_suspects(columns, roles, suspects, options, findings)
    guessed = sorted(set(range(len(columns))).difference(chosen, suspects))
    notes = [index for index in guessed if roles[index] == Role.NOTE and index not in extras]
    offer = _encode_notes(columns, roles, notes[:_MOST_ENCODED], options)

    # One column groups the rows, and the user's comes first.
    groups = [index for index in guessed if roles[index] == Role.GROUP]
    for index in groups if Role.GROUP in chosen.values() else groups[1:]:
        roles[index] = Role.NOTE
    _report_guesses([(columns[index], roles[index]) for index in guessed], offer, findings)
    return roles


def chosen_columns(name: str, names: Sequence[str], options: ReadOptions) -> set[str]:
    """Names the columns whose role the user has chosen."""
    return {names[index] for index in _chosen_roles(name, names, options)}


def settled_roles(names: Sequence[str], roles: Sequence[Role], dataset: Dataset) -> list[Role]:
    """Gives the roles as they stand once leaks and subjects' numbers have left the features."""
    fitted = {feature.column for feature in dataset.features}

    def settled(name: str, role: Role) -> Role:
        if role in FITTED_ROLES and name not in fitted:
            role = Role.IGNORED if name in dataset.leaks else Role.NOTE
        if role in (Role.NOTE, Role.GROUP):
            return Role.GROUP if name == dataset.group_name else Role.NOTE
        return role

    return [settled(name, role) for name, role in zip(names, roles, strict=True)]


def _settle_suspects(
    columns: Sequence[Column],
    roles: list[Role],
    suspects: Sequence[int],
    options: ReadOptions,
    findings: Findings,
) -> None:
    """Asks about columns that may be ids, or fits them where there is no other feature."""
    has_features = any(role in FITTED_ROLES for role in roles)
    for index in suspects:
        if roles[index] == Role.NOTE and not has_features:
            roles[index] = Role.NUMERIC
        elif roles[index] != Role.CLASS:
            _report_suspect(columns[index].name, roles[index], options, findings)


def _encode_notes(
    columns: Sequence[Column], roles: list[Role], notes: Sequence[int], options: ReadOptions
) -> Remedy | None:
    """Encodes sentences and pictures where there is no other feature, and else returns an offer to."""
    has_features = any(role in FITTED_ROLES for role in roles)
    for index, role in worth_encoding(columns, notes, or_words=not has_features).items():
        if has_features:
            name = columns[index].name
            return _change_role(f"Encode {quoted(name, 24)}", options, name, role)
        roles[index] = role
    return None


def _report_guesses(guessed: Sequence[tuple[Column, Role]], offer: Remedy | None, findings: Findings) -> None:
    for kind, code, text in (
        (Role.NOTE, "notes_guessed", "Taken as ids or notes, and not fitted"),
        (Role.VECTOR, "vectors_guessed", "Taken as lists, with one feature for each number"),
        (Role.IGNORED, "columns_ignored", "Ignored"),
    ):
        if names := [column.name for column, role in guessed if role == kind]:
            findings.add(code, f"{text}: {listed(names)}.", offer if kind == Role.NOTE else None)
    if ragged := [each.name for each, role in guessed if role == Role.NOTE and len(each.list_lengths) > 1]:
        text = f"Not fitted, as their lists differ in length: {listed(ragged)}."
        findings.add("uneven_lists", text, doubt=True)


def _guess_class(
    columns: Sequence[Column],
    roles: list[Role],
    among: Sequence[int],
    chosen: Collection[int],
    options: ReadOptions,
    findings: Findings,
) -> None:
    among = [index for index in among if roles[index] not in VECTOR_ROLES]
    beside = [index for index in among if not columns[index].is_point]
    usable = [index for index in beside if roles[index] in FITTED_ROLES and index not in chosen]
    has_spectrum, among = any(each.is_point for each in columns), beside if usable else among
    free = [place for place, index in enumerate(among) if index not in chosen]
    if declared := [place for place in free if columns[among[place]].declared == Role.CLASS]:
        roles[among[declared[0]]] = Role.CLASS
    elif has_spectrum and len(usable) == 1 and not _could_be_id(only := columns[usable[0]]):
        roles[usable[0]] = Role.CLASS
        findings.add(
            "class_guessed", f"{quoted(only.name)} is predicted, as it alone stands beside the spectrum."
        )
    elif free:
        guess = guess_outcome if options.task == REGRESSION else guess_class
        place = guess([columns[index] for index in among], [roles[index] for index in among], free, findings)
        roles[among[place]] = Role.CLASS


def _could_be_id(column: Column) -> bool:
    return column.is_whole and len(column.counts) == len(column.cells)


def _chosen_roles(name: str, names: Sequence[str], options: ReadOptions) -> dict[int, Role]:
    wishes = [*options.roles.items(), (options.group, Role.GROUP), (options.label, Role.CLASS)]
    wanted = [(column, Role(role)) for column, role in wishes if column is not None]
    chosen: dict[int, Role] = {}
    for (column, role), index in zip(wanted, locate((column for column, _ in wanted), names), strict=True):
        if index is None and column.isdecimal() and 1 <= int(column) <= len(names):
            index = int(column) - 1
        if index is None:
            raise InputError(f"{name} has no column {quoted(column)}. It has {listed(names, 20)}.")
        if role in (Role.CLASS, Role.GROUP):  # only one column has each of these, and the last wish wins
            chosen = {other: given for other, given in chosen.items() if given != role}
        chosen[index] = role
    if options.group is not None and Role.GROUP not in chosen.values():
        raise InputError(f"{quoted(options.group)} can't be both the class and the group.")
    return chosen


def _report_suspect(name: str, role: Role, options: ReadOptions, findings: Findings) -> None:
    if role == Role.NOTE:
        text = f"{quoted(name)} looks like an id or a note, so it is not fitted."
        remedy = _change_role(f"Fit {quoted(name, 24)}", options, name, Role.NUMERIC)
    else:
        text = f"{quoted(name)} is fitted as a number, but could be an id: nearly all its values differ."
        remedy = _change_role(f"Treat {quoted(name, 24)} as an id", options, name, Role.NOTE)
    findings.add("id_guessed", text, remedy, doubt=True)
