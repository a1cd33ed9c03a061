"""A problem from a table of endpoints or a MIDAS file, with an optional prior."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ableloop.logic.clauses.candidates import clause_space
from ableloop.logic.clauses.problem import Experiment, Problem, experiments_of
from ableloop.logic.clauses.tissue import Tissue
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.prior_lines import PriorFile
from ableloop.logic.formats.priors import prior_genes, prior_in
from ableloop.logic.formats.problem_files import read_problem_file
from ableloop.logic.formats.tables import midas
from ableloop.logic.formats.tables.experiments import is_header, results_of
from ableloop.logic.formats.tables.grids import read_grid
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.levels import settled
from ableloop.logic.records.observations import UNKNOWN, Observation
from ableloop.logic.records.results import Results, Skipped, skipped_lines
from ableloop.logic.records.thresholds import decided, thresholds_for

_FROM_OFF = "A node starts off wherever its starting value is not given."


class _Wiring(NamedTuple):
    """A prior's file, and the nodes that it names."""

    file: PriorFile | None
    nodes: Sequence[str]

    @classmethod
    def read(cls, path: str | PathLike[str] | None, genes: Sequence[str] = ()) -> "_Wiring":
        file = PriorFile(Path(path), set(genes)) if path else None
        return cls(file, prior_genes(file) if file else ())


def read_problem(
    path: str | PathLike[str], prior: str | PathLike[str] | None = None, time: float | None = None
) -> Problem:
    """From a `problem.toml`, a table or a MIDAS file. A node only in the prior is hidden."""
    path = Path(path)
    if path.suffix.lower() == ".toml":
        if prior or time is not None:
            raise InputError(f"{path} lists its own clauses and data. Give no prior and no time.")
        return read_problem_file(path)
    expected = "the columns after:GENE and hold:GENE, or those of MIDAS"
    grid = read_grid(path, is_header, expected)
    if midas.is_header(grid.header[1]):
        wiring = _Wiring.read(prior)
        with naming(path):
            data = midas.midas_of(grid, wiring.nodes, time)
        return _from_midas(data, wiring)
    if time is not None:
        raise InputError(f"{path} is not a MIDAS file, so it has no times to choose from.")
    table = results_of(grid, str(path), None)
    return _from_table(table, _Wiring.read(prior, table.genes))


def _from_table(table: Results, wiring: _Wiring) -> Problem:
    """A gene whose values all lie in 0 to 1 keeps them as levels. Others get a threshold."""
    table = settled(table, range(len(table.genes)))
    records = [seen for seen in table.observations() if seen.kind == "endpoint"]
    tissue = Tissue(_with_hidden(table.genes, wiring.nodes))
    experiments = _with_levels(records, table, len(tissue.species))
    if not experiments:
        raise InputError(
            f"{table.source} has no endpoints. Add a `kind` column that says endpoint."
        )
    names = {row.place: row.id for row in table.rows if row.id}
    notes = [
        _FROM_OFF,
        f"{len(experiments)} of {len(table.rows)} rows are endpoints, and were used.",
    ]
    notes += skipped_lines(_unused(table, {one.name for one in experiments}))
    experiments = [one._replace(name=names.get(one.name, one.name)) for one in experiments]
    return _problem(tissue, experiments, wiring, notes)


def _unused(table: Results, used: set[str]) -> list[Skipped]:
    rows = [
        (row.place, row.closure or ("no read-out" if row.kind == "endpoint" else "not an endpoint"))
        for row in table.rows
        if row.place not in used
    ]
    return [(place, reason) for place, reason in table.skipped if reason != "empty"] + rows


def _with_levels(records: list[Observation], table: Results, nodes: int) -> list[Experiment]:
    raw = [part or {} for seen in records for part in (seen.raw_before, seen.raw_after)]
    unscaled = {gene for part in raw for gene, value in part.items() if not 0 <= value <= 1}
    halves = {gene: (0.5, 0.5) for gene in range(len(table.genes)) if gene not in unscaled}
    thresholds, found = thresholds_for(records, halves, {}), []
    for gene in sorted(gene for gene in unscaled & thresholds.keys() if not thresholds[gene].band):
        raise InputError(
            f"{table.source}: {table.genes[gene]} has values outside 0 to 1 that are not "
            "plainly bimodal. Normalise them to 0 to 1."
        )
    for seen in (decided(seen, thresholds) for seen in records):
        levels = {g: value for g, value in (seen.raw_after or {}).items() if g in halves}
        after = "".join("0" if gene in levels else symbol for gene, symbol in enumerate(seen.after))
        before, after, held = (part.ljust(nodes, "?") for part in (seen.before, after, seen.held))
        for one in experiments_of([replace(seen, before=before, after=after, held=held)], nodes):
            one.targets[0, list(levels)] = list(levels.values())
            found.append(one)
    return found


def _from_midas(data: midas.Midas, wiring: _Wiring) -> Problem:
    conditions, stimuli, notes = data
    named = dict.fromkeys([*stimuli, *(n for c in conditions for n in (*c.levels, *c.held))])
    tissue, experiments = Tissue(checked_genes(dict.fromkeys([*wiring.nodes, *named]))), []
    for place, held, levels in conditions:
        holds = np.array([held.get(node, UNKNOWN) for node in tissue.species], np.int8)
        targets = np.array([[levels.get(node, np.nan) for node in tissue.species]])
        experiments.append(Experiment(place, np.zeros_like(holds)[None], holds, targets))
    return _problem(tissue, experiments, wiring, ["Every node starts off.", *notes])


def _with_hidden(genes: Sequence[str], wired: Sequence[str]) -> tuple[str, ...]:
    """A name of the prior's that is a table's gene in another case, and only that, is not new."""
    unmatched = [gene.casefold() for gene in genes if gene not in wired]
    hidden = [n for n in wired if n not in genes and unmatched.count(n.casefold()) != 1]
    return checked_genes([*genes, *hidden])


def _problem(
    tissue: Tissue, experiments: list[Experiment], wiring: _Wiring, notes: list[str]
) -> Problem:
    """The prior is the whole wiring: a node that it names only as a source is an input."""
    prior, inputs = prior_in(wiring.file, tissue.species) if wiring.file else {}, set[int]()
    if wiring.file:
        wired = set(map(tissue.find, wiring.nodes))
        inputs = {at for at in wired if tissue.species[at] not in prior}
        if strays := [name for at, name in enumerate(tissue.species) if at not in wired]:
            notes.append(f"Not in the prior, so free to have any regulators: {', '.join(strays)}.")
    inputs |= set(np.flatnonzero(np.all([e.held != UNKNOWN for e in experiments], axis=0)).tolist())
    return Problem(tissue, experiments, **clause_space(tissue, prior, inputs), notes=tuple(notes))
