"""A problem from a table of endpoints or a MIDAS file, with an optional prior."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ableloop.logic.clauses.candidates import clause_space
from ableloop.logic.clauses.problem import Experiment, Problem
from ableloop.logic.clauses.tissue import Tissue
from ableloop.logic.errors import InputError
from ableloop.logic.formats.endpoint_levels import endpoints_of
from ableloop.logic.formats.files import naming
from ableloop.logic.formats.prior_lines import PriorFile
from ableloop.logic.formats.priors import prior_genes, prior_in
from ableloop.logic.formats.problem_files import read_problem_file
from ableloop.logic.formats.tables import midas, screen_tables
from ableloop.logic.formats.tables.experiments import is_header, results_of
from ableloop.logic.formats.tables.grids import read_grid
from ableloop.logic.formats.tables.screen_problems import screen_problem
from ableloop.logic.formats.tables.screens import read_screen
from ableloop.logic.formats.tables.units import units_of
from ableloop.logic.genes import checked_genes
from ableloop.logic.records.calls import Assay
from ableloop.logic.records.observations import UNKNOWN
from ableloop.logic.records.results import Results, Skipped, skipped_lines
from ableloop.logic.validation import validated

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
    path: str | PathLike[str],
    prior: str | PathLike[str] | None = None,
    time: float | None = None,
    **levels: Any,
) -> Problem:
    """From a `problem.toml`, a table or a MIDAS file. A node only in the prior is hidden.

    `levels` are the settings `readout`, `thresholds` and `reference_genes`.
    """
    path, assay = Path(path), validated(Assay, levels, "settings")
    if path.suffix.lower() == ".toml":
        if prior or time is not None:
            raise InputError(f"{path} lists its own clauses and data. Give no prior and no time.")
        if assay != Assay():
            raise InputError(f"{path} has no raw levels. Give no `readout` or `thresholds`.")
        return read_problem_file(path)
    if path.suffix.lower() == ".h5ad":
        return screen_problem(read_screen(path), prior)
    expected = "the columns after:GENE and hold:GENE, or those of MIDAS"
    grid = read_grid(path, is_header, expected)
    if midas.is_header(grid.header[1]):
        if assay.thresholds is not None or assay.reference_genes:
            raise InputError(f"{path} is taken against time 0. Give no thresholds or references.")
        wiring = _Wiring.read(prior)
        with naming(path):
            data = midas.midas_of(grid, wiring.nodes, time, assay.readout)
        return _from_midas(data, wiring)
    if time is not None:
        raise InputError(f"{path} is not a MIDAS file, so it has no times to choose from.")
    if screen_tables.is_header(grid.header[1]):
        return screen_problem(screen_tables.screen_in(grid, str(path), None), prior)
    table = results_of(grid, str(path), None)
    return _from_table(table, _Wiring.read(prior, table.genes), assay)


def _from_table(table: Results, wiring: _Wiring, assay: Assay) -> Problem:
    numbered = {g for row in table.rows for g in (*(row.raw_before or ()), *(row.raw_after or ()))}
    table = assay.split(assay.prepared(table, numbered))
    tissue = Tissue(_with_hidden(table.genes, wiring.nodes))
    experiments, accounts = endpoints_of(table, assay, len(tissue.species))
    if not experiments:
        raise InputError(
            f"{table.source} has no endpoints. Add a `kind` column that says endpoint."
        )
    names = {row.place: row.id for row in table.rows if row.id}
    notes = [
        _FROM_OFF,
        f"{len(experiments)} of {len(table.rows)} rows are endpoints, and were used.",
        *accounts,
    ]
    notes += skipped_lines(_unused(table, {one.name for one in experiments}))
    named = [one._replace(name=names.get(one.name, one.name)) for one in experiments]
    return replace(_problem(tissue, named, wiring, notes), units=units_of(table, experiments))


def _unused(table: Results, used: set[str]) -> list[Skipped]:
    rows = [
        (row.place, row.closure or ("no read-out" if row.kind == "endpoint" else "not an endpoint"))
        for row in table.rows
        if row.place not in used
    ]
    return [(place, reason) for place, reason in table.skipped if reason != "empty"] + rows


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
