"""A second report of one experiment: it may add nothing, fill in blanks, or change a value."""

from collections.abc import Sequence
from dataclasses import replace
from math import isclose
from typing import Any

from ableloop.logic.records.observations import Observation

_Value = str | float
_RESAVED = 1e-9  # a spreadsheet keeps 15 digits, or fewer


def merged(old: Observation, new: Observation, genes: Sequence[str]) -> tuple[Observation, str]:
    """The new report over the old, and its first change of a known value. `old` if all is alike."""
    if new == old:
        return old, ""
    changes, fields, alike = list[str](), dict[str, Any](), True
    for part in ("after", "before"):
        values = _values(old, part)
        for gene, (was, now) in enumerate(zip(values, _values(new, part), strict=True)):
            if now != "?" and not _same(was, now):
                changes += [f"{part}:{genes[gene]} was {was} but is now {now}"] * (was != "?")
                values[gene], alike = now, False
        raw = {gene: value for gene, value in enumerate(values) if not isinstance(value, str)}
        state = "".join(value if isinstance(value, str) else "?" for value in values)
        fields |= {part: state, f"raw_{part}": raw or None}
    if (new.held or old.held, new.kind) != (old.held, old.kind):
        changes, alike = [*changes, "its holds or kind differ"], False
    if alike:
        return old, ""
    return replace(new, held=new.held or old.held, **fields), next(iter(changes), "")


def _values(seen: Observation, part: str) -> list[_Value]:
    raw = getattr(seen, f"raw_{part}") or {}
    return [raw.get(gene, symbol) for gene, symbol in enumerate(getattr(seen, part))]


def _same(a: _Value, b: _Value) -> bool:
    return a == b if isinstance(a, str) or isinstance(b, str) else isclose(a, b, rel_tol=_RESAVED)
