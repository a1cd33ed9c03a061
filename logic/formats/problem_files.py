"""`problem.toml`: a tissue, its clauses and its experiments, written out in full."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ableloop.logic.clauses.problem import Experiment, Levels, Problem, check_count
from ableloop.logic.clauses.tissue import MAX_CELLS, Clause, Tissue
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import naming, read_toml
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.base import Record
from ableloop.logic.records.observations import UNKNOWN, Values
from ableloop.logic.validation import validated

_Level = Annotated[float, Field(ge=0, le=1)]
_State = dict[str, _Level | list[_Level]]
"""By node; or by species, with one value for all cells or one for each."""


class _Family(Record):
    """Every pair of a source and a target, as an activator and as an inhibitor."""

    sources: list[str]
    targets: list[str]
    arrows: list[str] = Field(default_factory=lambda: ["->", "-|"])
    weight: float = Field(1.0, gt=0, lt=1e9)


class _Experiment(Record):
    name: str
    start: str | list[str] = Field(default_factory=list)
    hold: _State = Field(default_factory=dict)
    attractor: str | Annotated[list[str], Field(min_length=1)]


class _File(Record):
    species: list[str]
    cells: int = Field(1, ge=1, le=MAX_CELLS)
    ring: bool = False
    averages: bool = False
    base: list[str] = Field(default_factory=list)
    candidates: list[str] = Field(default_factory=list)
    families: list[_Family] = Field(default_factory=list)
    states: dict[str, _State]
    experiments: list[_Experiment] = Field(min_length=1)
    search: dict[str, Any] = Field(default_factory=dict)


def read_problem_file(path: Path) -> Problem:
    file = validated(_File, read_toml(path), str(path))
    with naming(path):
        tissue = Tissue(checked_genes(file.species), file.cells, file.ring)
        checked_genes(tissue.nodes)
        experiments = [_experiment(one, tissue, file.states) for one in file.experiments]
        base = [tissue.clause(text) for text in file.base]
        return Problem(
            tissue, experiments, _candidates(file, tissue), base, (), file.averages, file.search
        )


def _candidates(file: _File, tissue: Tissue) -> dict[Clause, float]:
    """In a family, a species alone is not a candidate for itself, in its own cell or the next."""
    found = dict.fromkeys(map(tissue.clause, file.candidates), 1.0)
    for family in file.families:
        for source in family.sources:
            found |= {
                tissue.clause(f"{source} {arrow} {target}"): family.weight
                for target in family.targets
                for arrow in family.arrows
                if source.removeprefix("neighbour:") != target
            }
            check_count(found)
    check_count(found)
    return found


def _experiment(one: _Experiment, tissue: Tissue, states: dict[str, _State]) -> Experiment:
    def named(names: str | list[str]) -> list[Levels]:
        listed = [names] if isinstance(names, str) else names
        for name in (name for name in listed if name not in states):
            raise InputError(f"there is no state {name!r}. Add it under [states].")
        return [_levels(states[name], tissue) for name in listed]

    def boolean(levels: list[Levels]) -> Values:
        if not np.isin(values := np.nan_to_num(levels, nan=UNKNOWN), (UNKNOWN, 0, 1)).all():
            raise InputError(f"{one.name!r} starts or holds a node between 0 and 1. Use 0 or 1.")
        return values.astype(np.int8)

    starts = boolean(named(one.start) or [_levels({}, tissue)]).clip(0)
    (held,) = boolean([_levels(one.hold, tissue)])
    return Experiment(one.name, starts, held, np.array(named(one.attractor)))


def _levels(state: _State, tissue: Tissue) -> Levels:
    levels = np.full(len(tissue.nodes), np.nan)
    for name, value in state.items():
        nodes = tissue.nodes_named(name)
        if isinstance(value, list) and len(value) != len(nodes):
            raise InputError(f"{name} has {len(value)} values. Give one, or one for each cell.")
        levels[nodes] = value
    return levels
