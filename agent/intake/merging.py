"""A second report of one experiment: it may add nothing, fill in blanks, or change values."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import isclose
from typing import Any

from ableloop.logic.records.observations import Observation
from ableloop.logic.records.results import BOUNDS, Slot

_Value = str | float
_PARTS = ("after", "before")
_RESAVED = 1e-9  # a spreadsheet keeps 15 digits, or fewer


def merged(
    old: Observation, new: Observation, genes: Sequence[str], unknown: Collection[Slot] = ()
) -> tuple[Observation, list[str]]:
    """Both reports as one, and in words each known value that changes. `old` if nothing is new.

    A blank leaves the old value standing. Only the `unknown` ones are erased.
    """
    if new == old and not unknown:
        return old, []
    was = _known(old)
    fresh = {slot: x for slot, x in _known(new).items() if not _same(was.get(slot, "?"), x)}
    now = {slot: value for slot, value in (was | fresh).items() if slot not in unknown}
    changes = [
        f"{_label(slot, genes)} was {value} but is now {now.get(slot, 'unknown')}"
        for slot, value in was.items()
        if now.get(slot) != value
    ]
    if (new.held or old.held, new.kind) != (old.held, old.kind):
        changes.append("this row gives it other holds or another kind")
    if now == was and not changes:
        return old, []
    ct = {*new.ct, *(gene for gene in old.ct if ("after", gene) not in fresh)}
    return _with_values(replace(new, held=new.held or old.held, ct=tuple(sorted(ct))), now), changes


def standing(old: Observation, unknown: Iterable[Slot], genes: Sequence[str]) -> list[str]:
    """Which of the values that are said to be unknown have been recorded."""
    known = _known(old) if unknown else {}
    return [_label(slot, genes) for slot in unknown if slot in known]


def revived(
    old: Observation, new: Observation, earlier: Iterable[Observation], genes: Sequence[str]
) -> list[str]:
    """The blanks that `new` fills in although a correction had made them unknown."""
    once, was = {slot for seen in earlier for slot in _known(seen)}, _known(old)
    slots = (slot for slot in _known(new) if slot in once and slot not in was)
    return [f"{_label(slot, genes)} was corrected to unknown" for slot in slots]


def blanks_over_values(old: Observation, new: Observation) -> bool:
    return "?" in new.after and any(part == "after" for part, _ in _known(old).keys() - _known(new))


def _known(seen: Observation) -> dict[Slot, _Value]:
    return {
        (part, gene): value
        for part in _PARTS
        for raw in [(getattr(seen, f"raw_{part}") or {}) | (getattr(seen, f"bounds_{part}") or {})]
        for gene, symbol in enumerate(getattr(seen, part))
        if (value := raw.get(gene, symbol)) != "?"
    }


def _with_values(seen: Observation, known: Mapping[Slot, _Value]) -> Observation:
    fields: dict[str, Any] = {}
    for part in _PARTS:
        values = [known.get((part, gene), "?") for gene in range(len(seen.after))]
        raw = {gene: value for gene, value in enumerate(values) if not isinstance(value, str)}
        bounds = {gene: value for gene, value in enumerate(values) if value in BOUNDS.values()}
        state = "".join("?" if at in raw or at in bounds else str(x) for at, x in enumerate(values))
        fields |= {part: state, f"raw_{part}": raw or None, f"bounds_{part}": bounds or None}
    return replace(seen, **fields)


def _label(slot: Slot, genes: Sequence[str]) -> str:
    return f"{slot[0]}:{genes[slot[1]]}"


def _same(a: _Value, b: _Value) -> bool:
    return a == b if isinstance(a, str) or isinstance(b, str) else isclose(a, b, rel_tol=_RESAVED)
