"""Matching the names in background knowledge to the columns of a table."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any

from kdc.core.errors import InputError, suggestion
from kdc.core.knowledge import Constraints, Knowledge
from kdc.io.tables.spelling import LISTED_NAMES, Names, listing

SHORTEST_START = 3  # letters; fewer start too many words to be an abbreviation of one
ADVICE = "Correct the names, or match the data to them with --rename OLD=NEW."


def bind(knowledge: Knowledge, header: Sequence[str], shared: bool) -> tuple[Knowledge, list[str]]:
    """The knowledge as the header spells it, and notes.

    A `shared` file, as Tetrad's are, serves several tables and may name what this one lacks.
    Even there, a name that is one slip away from a column is an error. Its names may be cut short.
    """
    if not knowledge:
        return knowledge, []
    columns = Names(header)
    bound = _respelled(knowledge, lambda name: columns.find(name) or str(name))
    named = _mentioned(bound)
    strangers = [name for name in named if name not in columns.names]
    if not strangers:
        return bound, []
    spare = sorted(columns.names.keys() - set(named))
    slips = (_one_slip(name, column) for name in strangers for column in spare)
    if not shared or strangers == named or any(slips):
        lines = [f"  {name!r}. {suggestion(name, header)}" for name in strangers[:LISTED_NAMES]]
        raise InputError("\n".join(["The knowledge names what the data lack:", *lines, ADVICE]))
    full, notes = _completions(strangers, spare), []
    if full:
        pairs = listing([f"{short} for {name}" for short, name in full.items()])
        notes.append(f"The knowledge is taken to write {pairs}.")
    if absent := [name for name in strangers if name not in full]:
        notes.append(
            f"The data have no columns named {listing(absent)}, so what the knowledge says of them "
            f"is NOT applied. {ADVICE}"
        )
    return _respelled(bound, lambda name: full.get(name, name)), notes


def _completions(strangers: Sequence[str], spare: Sequence[str]) -> dict[str, str]:
    """Names that stop within the one word of a single column, as Len does in Length."""
    found = {
        short: [name for name in spare if name.casefold().startswith(short.casefold())]
        for short in strangers
        if len(short) >= SHORTEST_START
    }
    claims = Counter(name for names in found.values() for name in names)
    single = {short: names[0] for short, names in found.items() if len(names) == 1}
    return {
        short: name
        for short, name in single.items()
        if claims[name] == 1 and re.fullmatch("[a-z]+", name[len(short) :])
    }


def constrain(knowledge: Knowledge, names: Sequence[str]) -> Constraints:
    """What is known of absent columns still orders the others: a -> x -> b puts a before b."""
    kept = set(names)
    absent = [name for name in _mentioned(knowledge) if name not in kept]
    return knowledge.constraints([*names, *absent]).take(range(len(names)))


def _mentioned(knowledge: Knowledge) -> list[str]:
    groups = (group for part in vars(knowledge).values() for group in part)
    return list(dict.fromkeys(name for group in groups for name in group))


def _respelled(knowledge: Knowledge, spell: Callable[[str], str]) -> Knowledge:
    parts: dict[str, Any] = {
        name: tuple(tuple(map(spell, group)) for group in part)
        for name, part in vars(knowledge).items()
    }
    return Knowledge(**parts)


def _one_slip(name: str, column: str) -> bool:
    """One letter is wrong, extra, missing or out of place."""
    blocks = SequenceMatcher(None, name.casefold(), column.casefold()).get_matching_blocks()
    return 0 < sum(block.size for block in blocks) >= max(len(name), len(column)) - 1
