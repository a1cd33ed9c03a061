"""An oracle that answers only with the rows of a recorded table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ableloop.logic.errors import InputError
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.records.calls import Assay
from ableloop.logic.records.observations import UNKNOWN, Kind, Observations
from ableloop.logic.records.queries import Query
from ableloop.logic.records.results import Result, Results
from ableloop.logic.records.scales import Readouts
from ableloop.logic.records.thresholds import ThresholdChoices
from ableloop.logic.rule import Rule
from ableloop.logic.validation import validated
from ableloop.oracles.interface import Abilities, Delivery


class Replay:
    def __init__(
        self,
        table: Results,
        thresholds: ThresholdChoices = None,
        kind: Kind = "step",
        inputs: Collection[str] = (),
        **levels: Any,
    ) -> None:
        """Continuous values are divided once, for the whole table: as given, or else as fitted."""
        assay = validated(Assay, {"thresholds": thresholds, **levels}, "settings")
        table = assay.prepared(table)
        records, fitted = assay.called(table)
        for gene in (gene for gene, found in fitted.items() if found.asks):
            raise InputError(f"{table.source}: {table.genes[gene]}: {fitted[gene].note()}")
        fixed = {
            gene: found.model_copy(update={"fixed": found.origin != "given", "read_outs": None})
            for gene, found in fitted.items()
        }
        self.table = replace(table, thresholds=fixed)
        given = [at for at, gene in enumerate(table.genes) if gene in inputs]
        self._steps = Observations.of(records, len(table.genes), given)
        self._rows = {row.place: row for row in table.rows}
        self._usable = np.array(
            [s.kind == kind and self._rows[s.id].is_read for s in records], bool
        )
        if not self._usable.any():
            raise InputError(
                f"{table.source} has no {kind}s with a read-out, so nothing to replay."
            )

    @classmethod
    def open(
        cls,
        genes: Sequence[str],
        folder: Path,
        table: str,
        time_series: bool = False,
        thresholds: ThresholdChoices = None,
        readout: Readouts = None,
        reference_genes: Sequence[str] = (),
        kind: Kind = "step",
        inputs: Collection[str] = (),
    ) -> "Replay":
        results = read_table(folder / table, genes, time_series=time_series)
        return cls(
            results, thresholds, kind, inputs, readout=readout, reference_genes=reference_genes
        )

    def abilities(self) -> Abilities:
        return Abilities(self.table.genes, self._steps.blinded().subset(self._usable))

    def submit(self, queries: Sequence[Query]) -> None:
        """There is nothing to start: the experiments were done long ago."""

    def collect(self, pending: Sequence[Query]) -> Iterator[Delivery]:
        if pending:
            yield self._delivery([self._answer(query.id, query.record) for query in pending])

    def challenge(self, rules: Mapping[int, Rule], used: Collection[str]) -> Iterator[Delivery]:
        """Hand in any unused row that contradicts these rules, so no certificate ignores it."""
        before, after, places = self._steps.before, self._steps.after, set()
        unused = np.array([name not in used for name in self._steps.ids], bool)
        for gene, rule in rules.items():
            inputs = before[:, rule.regulators].astype(np.int64)
            known = (inputs != UNKNOWN).all(axis=1) & (after[:, gene] != UNKNOWN)
            rows = inputs.clip(0) @ (1 << np.arange(rule.width))
            wrong = known & unused & (np.array(list(rule.outputs), int)[rows] != after[:, gene])
            places.update(np.flatnonzero(wrong)[:1].tolist())
        if places:
            named = (str(self._steps.ids[at]) for at in sorted(places))
            yield self._delivery([self._answer(place, place) for place in named])

    def _answer(self, name: str, place: str | None) -> Result:
        if place not in self._rows:
            unknown = "?" * len(self.table.genes)
            return Result(name, unknown, unknown, closure="infeasible")
        row = self._rows[place]
        notes = {**row.notes, "recorded at": f"{place} {row.id}".strip()}
        return replace(
            row, id=name, before=row.before.replace("=", "?"), correction="", notes=notes
        )

    def _delivery(self, rows: list[Result]) -> Delivery:
        return Delivery(replace(self.table, rows=rows, source="replay", skipped=()))
