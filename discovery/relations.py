"""Columns that other columns determine exactly.

No test can tell such a column from its formula, and conditioning on it hides the edges of the
columns that it is made of. Relations are sought in a sample of rows, and confirmed in all rows.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from kdc.core.arrays import Floats
from kdc.core.table import Kind, Table
from kdc.io.tables.kinds import ROWS_PER_LEVEL

SPARE_ROWS = 10  # with this many rows beyond its terms, an exact fit is no accident
SAMPLE_ROWS = 200
SUSPECT_SHARE = 1e-5  # of a variance left unexplained: worth checking against rounding
EXACT_SHARE = 1e-18  # of a variance left unexplained: what floating point alone leaves
NEIGHBOURS = 5  # the longest formula that is sought where few rows are complete
WEIGHED_CHOICES = 8  # each choice of a column to set aside costs a matrix inverse
CLEAR_Z = 3.0  # a partial correlation this many standard errors from 0 counts as an edge
SHOWN_TERMS = 6


@dataclass(frozen=True)
class Relation:
    """The sum of `weights[column] * column` is `constant` in every row."""

    weights: dict[int, float]
    constant: float

    def formula(self, subject: int, names: Sequence[str]) -> str:
        """The relation, solved for one column."""
        scale = self.weights[subject]
        terms = sorted((names[at], -w / scale) for at, w in self.weights.items() if at != subject)
        parts = [f"{weight:+.3g} {name}" for name, weight in terms[:SHOWN_TERMS]]
        parts = [part[0] + part[3:] if part[1:3] == "1 " else part for part in parts]
        parts += ["+..."] * (len(terms) > SHOWN_TERMS)
        parts += [f"{self.constant / scale:+.3g}"] * bool(self.constant)
        right = " ".join(f"{part[0]} {part[1:]}" for part in parts).removeprefix("+ ")
        return f"{names[subject]} = {right}"


def redundant_columns(table: Table, needed: Collection[str]) -> dict[str, str]:
    """The columns to set aside, with reasons. Those that are `needed` stay if others can go."""
    rows = np.linspace(0, len(table.values) - 1, 2 * len(table.names) + SAMPLE_ROWS).astype(int)
    peaks = [column.argmax() for column in table.values.T]  # so that a rare event is in the sample
    sample = table.values[np.union1d(rows, peaks)]
    reasons = dict[int, str]()
    numeric = [at for at, each in enumerate(table.columns) if each.kind is not Kind.CATEGORICAL]
    while relations := _linear_relations(table, sample, numeric):
        for relation in relations:
            if reasons.keys().isdisjoint(relation.weights):
                subject = _subject(relation, relations, table, sample, numeric, needed)
                reasons[subject] = f"exactly {relation.formula(subject, table.names)}"
        numeric = [at for at in numeric if at not in reasons]
    rest = [at for at in range(len(table.names)) if at not in reasons]
    rest.sort(key=lambda at: (table.names[at] not in needed, table.names[at]))
    for copy, original in _recodings(table, sample, rest).items():
        reasons[copy] = f"it is an exact one-to-one function of {table.names[original]}"
    return {table.names[at]: reasons[at] for at in sorted(reasons)}


def _linear_relations(table: Table, sample: Floats, columns: list[int]) -> list[Relation]:
    block = sample[:, columns]
    complete = ~np.isnan(block).any(axis=1)
    if complete.sum() >= len(columns) + SPARE_ROWS:
        groups = _dependent_groups(block[complete])
    else:
        groups = []
        for near in _neighbourhoods(block):
            part = block[:, near][~np.isnan(block[:, near]).any(axis=1)]
            if len(part) >= len(near) + SPARE_ROWS:
                groups += [[near[at] for at in group] for group in _dependent_groups(part)]
    distinct = sorted({tuple(sorted(columns[at] for at in group)) for group in groups}, key=len)
    return [relation for group in distinct if (relation := _confirmed(table, list(group)))]


def _correlation(block: Floats) -> Floats:
    """A missing cell counts as the mean. A constant column is uncorrelated with the others."""
    present = ~np.isnan(block)
    centred = np.where(present, block, 0)
    centred = np.where(present, centred - centred.sum(axis=0) / present.sum(axis=0).clip(1), 0)
    gram = centred.T @ centred
    scale = np.sqrt(gram.diagonal())
    scale[scale == 0] = np.inf
    correlation: Floats = gram / scale / scale[:, None]
    np.fill_diagonal(correlation, 1)
    return correlation


def _precision(block: Floats) -> Floats:
    ridged = _correlation(block) + SUSPECT_SHARE * np.eye(block.shape[1])
    return np.asarray(np.linalg.inv(ridged), dtype=np.float64)


def _neighbourhoods(block: Floats) -> list[list[int]]:
    """Each column with those that predict it best."""
    precision = _precision(block)
    closeness = np.abs(precision) / np.sqrt(precision.diagonal())
    near = np.argsort(-closeness, axis=1)[:, : NEIGHBOURS + 1]
    return [list(group) for group in sorted({tuple(sorted(row)) for row in near.tolist()})]


def _dependent_groups(block: Floats) -> list[list[int]]:
    """Sets of columns that look linearly dependent, by a Cholesky sweep that skips the last."""
    correlation = _correlation(block)
    size = len(correlation)
    try:
        if np.linalg.cholesky(correlation).diagonal().min(initial=1) ** 2 > SUSPECT_SHARE:
            return []
    except np.linalg.LinAlgError:
        pass
    inverse_factor, groups = np.zeros((size, size)), []
    for at in range(size):
        projection = inverse_factor[:at, :at] @ correlation[:at, at]
        weights = projection @ inverse_factor[:at, :at]
        unexplained = 1 - projection @ projection
        if unexplained > SUSPECT_SHARE:
            inverse_factor[at, : at + 1] = np.append(-weights, 1) / np.sqrt(unexplained)
        else:
            own_share = weights**2 / (inverse_factor[:at, :at] ** 2).sum(axis=0).clip(1)
            groups.append([*np.flatnonzero(own_share > max(unexplained, 1e-12)).tolist(), at])
    return groups


def _confirmed(table: Table, group: list[int]) -> Relation | None:
    """The linear relation among these columns, if it holds in all rows up to their rounding."""
    block = table.values[:, group]
    block = block[~np.isnan(block).any(axis=1)]
    mean, spread = block.mean(axis=0), block.std(axis=0)
    weights = np.linalg.eigh(_correlation(block))[1][:, 0] / spread
    error = (block - mean) @ weights
    slack = np.abs(weights) @ [_resolution(column) for column in block.T]
    slack = max(slack, np.sqrt(EXACT_SHARE))
    if len(group) < 2 or error.var() > SUSPECT_SHARE or np.abs(error).max() > slack:
        return None
    constant = float(weights @ mean)
    blur = slack * (1 + np.abs(mean / spread).max())
    return Relation(
        dict(zip(group, weights.tolist(), strict=True)), constant * (abs(constant) > blur)
    )


def _resolution(column: Floats) -> float:
    """The last decimal place of the largest values, which is the coarsest if digits were cut."""
    largest = np.unique(np.abs(column))[-SPARE_ROWS:]
    if (largest == largest.astype(np.float32)).all() and (largest % 1).any():
        return float(largest[-1] * np.finfo(np.float32).eps)
    floor = 4 * np.spacing(largest[-1])
    steps = (10.0**-places for places in range(16))
    exact = (s for s in steps if np.abs(largest - np.round(largest / s) * s).max() <= floor)
    return float(max(next(exact, 0), floor))


def _subject(
    relation: Relation,
    relations: list[Relation],
    table: Table,
    sample: Floats,
    columns: list[int],
    needed: Collection[str],
) -> int:
    """Which column of a relation to set aside, by rules that ignore the order of the columns.

    Giving up a true cause for a sum makes the other columns depend on more. So the choice that
    leaves the fewest dependences wins, then the column that is a sum of the others, then the name.
    """
    weights = relation.weights
    choices = [at for at in weights if table.names[at] not in needed] or list(weights)
    entangled = {at for other in relations for at in other.weights} - weights.keys()

    def dependences(subject: int) -> int:
        if not 2 < len(weights) <= WEIGHED_CHOICES:
            return 0
        others = [at for at in columns if at not in weights and at not in entangled]
        precision = _precision(sample[:, [at for at in weights if at != subject] + others])
        scale = np.sqrt(precision.diagonal())
        links = (precision / scale / scale[:, None])[: len(weights) - 1, len(weights) - 1 :]
        return int((np.abs(links) * np.sqrt(len(sample) - len(precision) / 2) > CLEAR_Z).sum())

    def subtractions(subject: int) -> int:
        return sum(weight * weights[subject] > 0 for weight in weights.values())

    by_name = sorted(choices, key=table.names.__getitem__, reverse=True)
    return min(by_name, key=lambda at: (dependences(at), subtractions(at)))


def _recodings(table: Table, sample: Floats, columns: list[int]) -> dict[int, int]:
    """Columns that rank or group the rows just as an earlier one does: a logarithm, or a code."""
    seen: dict[bytes, list[int]] = {}
    copies = {}
    for at in columns:
        alike = seen.setdefault(_pattern(sample[:, at]), [])
        twin = next((other for other in alike if _one_to_one(table.values[:, [other, at]])), None)
        if twin is None:
            alike.append(at)
        else:
            copies[at] = twin
    return copies


def _pattern(cells: Floats) -> bytes:
    """Which cells are equal, if many are. Otherwise their order, whichever way it runs."""
    rising = np.argsort(cells, kind="stable")
    distinct = 1 + np.count_nonzero(np.diff(cells[rising]) > 0)
    if ROWS_PER_LEVEL * distinct > len(cells):
        falling = rising[::-1] if distinct == len(cells) else np.argsort(-cells, kind="stable")
        return min(rising.tobytes(), falling.tobytes())
    return rising[np.searchsorted(cells[rising], cells)].tobytes()


def _one_to_one(both: Floats) -> bool:
    """Values that never repeat match one to one by accident, unless they keep their order."""
    both = both[~np.isnan(both).any(axis=1)]
    pairs = np.unique(both @ [1, 1j])
    matched = len(pairs) == len(np.unique(pairs.real)) == len(np.unique(pairs.imag)) > 1
    monotone = abs(np.sign(np.diff(pairs.imag)).sum()) == len(pairs) - 1
    repeated = ROWS_PER_LEVEL * len(pairs) <= len(both)
    return matched and len(both) >= 3 * SPARE_ROWS and bool(monotone or repeated)
