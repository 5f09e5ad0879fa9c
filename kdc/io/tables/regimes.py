"""What regime labels mean: which is the control, and what the others target."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from kdc.core.errors import InputError, unknown
from kdc.core.table import Experiment
from kdc.io.tables.options import DataOptions, Targets
from kdc.io.tables.sheets import read_text, read_workbook
from kdc.io.tables.sources import WORKBOOKS
from kdc.io.tables.spelling import Names, folded, listing, number, several, tidy

CONTROL_LABELS = ("obs", "observational", "control")


@dataclass(frozen=True)
class Declaration:
    """One statement of a regime's targets. None says that they are not known."""

    place: str
    label: str
    targets: Sequence[str] | None


def declarations(targets: Targets, options: DataOptions) -> list[Declaration]:
    if isinstance(targets, pd.DataFrame):
        return _rows(targets, "The targets", "row")
    if isinstance(targets, Mapping):
        return [
            Declaration("The targets", tidy(label), None if names is None else several(names))
            for label, names in targets.items()
        ]
    if not isinstance(targets, str | PathLike):
        raise InputError("The targets must be a file, or a mapping such as {'label': ['X']}.")
    path = Path(targets).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    read = read_workbook if path.suffix.lower() in WORKBOOKS else read_text
    sheet = read(path, {"encoding": options.get("encoding"), "decimal": "."}, missing=[""])
    return _rows(sheet.frame, str(path), "line")


def _rows(frame: pd.DataFrame, origin: str, row_word: str) -> list[Declaration]:
    header = [tidy(name).casefold().removesuffix("s") for name in frame.columns]
    if header.count("regime") != 1 or header.count("target") != 1:
        found = ",".join(map(tidy, frame.columns))
        raise InputError(f"{origin} must have the header regime,target, not {found}.")
    pairs = frame.iloc[:, [header.index("regime"), header.index("target")]]
    stated = []
    for line, *cells in pairs.itertuples():
        label, target = ("" if pd.isna(cell) else tidy(cell) for cell in cells)
        place = f"{origin}, {row_word} {line}"
        if label:
            stated.append(Declaration(place, label, None if target == "?" else [target]))
        elif target:
            raise InputError(f"{place}: the target {target!r} has no regime.")
    return stated


def experiments(
    labels: Sequence[str],
    variables: Names,
    stated: Sequence[Declaration] | None,
    control: str | None,
) -> tuple[list[Experiment], str | None, list[str]]:
    """An experiment for each label, the label of the control, and notes."""
    if stated is None:
        targets, notes = {label: _named(label, variables, control) for label in labels}, list[str]()
    else:
        targets, notes = _declared(labels, variables, stated, control)
    control = _control(targets, control)
    if control is not None:
        if stated is not None and (named := targets[control]):
            raise InputError(f"The control regime {control!r} cannot have the target {named[0]!r}.")
        targets[control] = ()
    else:
        notes.append(_without_control([label for label in labels if not targets[label]]))
    return [Experiment(label, targets[label]) for label in labels], control, notes


def _without_control(untargeted: list[str]) -> str:
    advice = f" If it is {untargeted[0]}, say --control {untargeted[0]!r}." if untargeted else ""
    advice = " --control names it." if len(untargeted) > 1 else advice
    return f"No regime is taken as the observational one.{advice}"


def _named(label: str, variables: Names, control: str | None) -> tuple[str, ...] | None:
    """The variables that a label such as X or X+Y names. Screens write X+ctrl for X alone."""
    parts = [label] if variables.find(label) else label.split("+")
    parts = [part for part in parts if tidy(part) != control] or parts
    found = [name for part in parts if (name := variables.find(part))]
    return tuple(dict.fromkeys(found)) if len(found) == len(parts) else None


def _declared(
    labels: Sequence[str], variables: Names, stated: Sequence[Declaration], control: str | None
) -> tuple[dict[str, tuple[str, ...] | None], list[str]]:
    targets: dict[str, tuple[str, ...] | None] = dict.fromkeys(labels)
    regimes, absent = Names(labels), dict[str, str]()
    for each in stated:
        label = regimes.find(each.label) or regimes.find(number(each.label))
        names = [name for typed in each.targets or () for name in _split(typed, variables, each)]
        if label is None:
            absent |= {each.label: each.place} if names else {}
        elif each.targets is not None:
            targets[label] = tuple(dict.fromkeys([*(targets[label] or ()), *names]))
    unlisted = [label for label in labels if targets[label] is None and label != control]
    unlisted = [label for label in unlisted if folded(label) not in CONTROL_LABELS]
    if absent and unlisted:  # more likely a slip than a regime whose rows were taken out
        label, place = next(iter(absent.items()))
        raise InputError(f"{place}: {unknown('regime', label, unlisted)}")
    notes = [f"The targets name regimes with no rows: {listing(list(absent))}."] if absent else []
    return targets, notes


def _split(typed: str, variables: Names, declaration: Declaration) -> list[str]:
    """The variables in a cell, which may list several."""
    parts = [typed] if variables.find(typed) else re.split(r"[+,;]", tidy(typed))
    try:
        return [variables.require(part, "target") for part in parts if tidy(part)]
    except InputError as error:
        raise InputError(f"{declaration.place}: {error}") from None


def _control(targets: Mapping[str, tuple[str, ...] | None], chosen: str | None) -> str | None:
    if chosen is not None:
        return Names(list(targets)).require(chosen, "control regime")
    untargeted = [label for label, named in targets.items() if not named]
    usual = [label for label in untargeted if folded(label) in CONTROL_LABELS]
    if len(usual) > 1:
        raise InputError(f"Either {' or '.join(usual)} may be the control. Pick one: --control.")
    declared = [label for label in untargeted if targets[label] == () or len(targets) == 1]
    return next(iter(usual or sorted(declared)), None)
