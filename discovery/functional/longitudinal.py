"""Longitudinal LiNGAM (Kadowaki, Shimizu and Washio 2013), for a panel with a row for each unit.

Each wave is regressed on the earlier ones, and DirectLiNGAM orders what is left. Every wave has
coefficients of its own. The waves are the tiers of the knowledge or, without tiers, the numbers
that end the columns' names.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kdc.core.arrays import Bools, Ints
from kdc.core.errors import InputError
from kdc.discovery.functional.lingam import direct_lingam
from kdc.discovery.functional.observations import Observations
from kdc.discovery.functional.orders import closure
from kdc.discovery.problem import Problem
from kdc.discovery.result import Result

UNDATED = -1  # the wave of a variable that may come anywhere


def discover(problem: Problem) -> Result:
    known, names, lags = problem.constraints, problem.table.names, problem.settings.lags
    waves, source = _tiers(known.precedes & ~closure(known.required), known.precedes), "the tiers"
    if waves.max() < 1:
        waves, source = _numbered(names), "the numbers in the names"
    dated = waves != UNDATED
    gaps = np.where(np.outer(dated, dated), waves - waves[:, None], 0)
    precedes = closure(known.precedes | (gaps > 0))
    if precedes.diagonal().any():
        name = names[precedes.diagonal().argmax()]
        raise InputError(f"The knowledge about {name!r} contradicts the waves that {source} give.")
    allowed = known.allowed & ~precedes.T & (gaps <= (lags or np.inf)) | known.required
    bound = replace(known, allowed=allowed, precedes=precedes)
    data = Observations(
        replace(problem, constraints=bound, settings=replace(problem.settings, lags=0))
    )
    members = [[names[k] for k in np.flatnonzero(waves == at)] for at in range(waves.max() + 1)]
    data.notes.append(
        f"The {len(members)} waves were taken from {source}."
        if len(members) > 1
        else "Neither tiers nor names like x_1, x_2 give waves, so this is plain lingam."
    )
    result = direct_lingam(data)
    return replace(result, details={**result.details, "waves": members})


def _tiers(by_tier: Bools, precedes: Bools) -> Ints:
    """A wave begins wherever all that came before precedes all that is left."""
    dated = np.flatnonzero(by_tier.any(axis=0) | by_tier.any(axis=1))
    dated = dated[np.argsort(precedes[:, dated].sum(axis=0), kind="stable")]
    breaks = [at > 0 and precedes[np.ix_(dated[:at], dated[at:])].all() for at in range(len(dated))]
    waves = np.full(len(precedes), UNDATED)
    waves[dated] = np.cumsum(np.array(breaks))
    return waves


def _numbered(names: Sequence[str]) -> Ints:
    """A number is a time if two stems have it, so that x1, x2, x3 are not three waves.

    >>> _numbered(["bp_2010", "bp_2015", "bmi_2010", "bmi_2015", "sex"])
    array([ 0,  1,  0,  1, -1])
    """
    parts = [re.fullmatch(r"(.*\D)(\d{1,9})[\])]?", name) for name in names]
    stems = Counter(part[1] for part in parts if part)
    numbers = [int(part[2]) if part and stems[part[1]] > 1 else None for part in parts]
    counts = Counter(number for number in numbers if number is not None)
    times = sorted(counts) if sum(count > 1 for count in counts.values()) > 1 else []
    return np.array([times.index(number) if number in times else UNDATED for number in numbers])
