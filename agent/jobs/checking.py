"""Scoring a model against a table of steps and endpoints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from ableloop.agent.settings import Settings
from ableloop.logic.checking.repairs import Edit, best_fitting, single_edits
from ableloop.logic.checking.trials import Score, Trials
from ableloop.logic.errors import InputError
from ableloop.logic.expression import Expression, quoted
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.formats.tables.frames import read_frame
from ableloop.logic.formula import expression_of
from ableloop.logic.genes import GeneFinder
from ableloop.logic.network import Network
from ableloop.logic.records.checks import ModelCheck, Repair, RuleCheck
from ableloop.logic.records.knowledge import is_gene
from ableloop.logic.records.observations import UNKNOWN, Observation
from ableloop.logic.records.results import Results
from ableloop.logic.rule import set_bits
from ableloop.logic.three_levels import high_bits, with_high_bits

if TYPE_CHECKING:
    from pandas import DataFrame

_REPAIRS_SHOWN = 5


def check_model(
    model: Network, table: "Results | DataFrame | str | PathLike[str]", **settings: Any
) -> ModelCheck:
    """Of the settings, it uses `noise` and those on levels. Rows are named by their lines."""
    table = read_table(table) if isinstance(table, str | PathLike) else table
    table = table if isinstance(table, Results) else read_frame(table)
    chosen = Settings.of({**settings, "genes": table.genes})
    if isinstance(chosen.noise, str):
        raise InputError("To check a model, give `noise` as a rate, such as 0.05.")
    table = chosen.prepared(table)
    three = {model.genes[gene] for gene in high_bits(model.genes)}
    places = (at for at, name in enumerate(table.genes) if name in three)
    table = table.over(with_high_bits(table.genes, places))
    calls, columns = chosen.called(table), _columns(model, table)
    for at in (at for at, threshold in calls.thresholds.items() if threshold.asks):
        raise InputError(f"{table.source}: {table.genes[at]}: {calls.thresholds[at].note()}")
    records = calls.observations
    ordered = [_in_order(seen, list(columns.values())) for seen in records]
    inputs = [gene for gene, rule in enumerate(model.expressions) if rule.program == (gene,)]
    trials = Trials(ordered, len(columns), inputs, float(calls.noise(chosen.noise)))
    notes = {f"levels of {name}": text[:-1] for name, text in calls.notes(table.genes).items()}
    return _Judge(model, list(columns), [seen.id for seen in records], trials).report(table, notes)


def _columns(model: Network, table: Results) -> dict[str, int | None]:
    """The table's column of each of the model's genes, and then of its own further ones."""
    find, columns = GeneFinder(model.genes), dict[str, int | None].fromkeys(model.genes)
    for at, name in enumerate(table.genes):
        spelled = model.genes[find(name)] if is_gene(find, name) else name
        taken = spelled in table.genes or columns.get(spelled) is not None
        columns[name if taken else spelled] = at
    if all(columns[gene] is None for gene in model.genes):
        raise InputError(f"{table.source} has none of the model's genes. Check their names.")
    return columns


def _in_order(seen: Observation, columns: Sequence[int | None]) -> Observation:
    before, after, held = (
        state and "".join("?" if at is None else state[at] for at in columns)
        for state in (seen.before, seen.after, seen.held)
    )
    return replace(seen, before=before, after=after, held=held)


@dataclass(frozen=True)
class _Judge:
    model: Network
    genes: Sequence[str]
    places: Sequence[str]
    trials: Trials

    def report(self, table: Results, notes: dict[str, str]) -> ModelCheck:
        scores = [self.trials.score(*pair) for pair in enumerate(self.model.expressions)]
        if not (values := sum(score.tested.bit_count() for score in scores)):
            raise InputError(
                f"No row of {table.source} tests a rule. That needs a read-out of a free gene, "
                "and the values of its regulators. For continuous values, set `thresholds`."
            )
        used = {place for score in scores for place in self._places(score.tested)}
        skipped = dict(table.skipped) | notes
        skipped |= {f"gene {g}": "not in the model" for g in self.genes[len(self.model.genes) :]}
        for row in (row for row in table.rows if row.place not in used):
            reason = "too little is known to test a rule" if row.is_read else "no read-out"
            skipped[row.place] = row.closure or reason
        return ModelCheck(
            rows=len(table.rows),
            used=len(used),
            skipped=skipped,
            values=values,
            agreement=sum(score.right.bit_count() for score in scores) / values,
            noise=self.trials.noise,
            genes={self.genes[at]: self._verdict(at, score) for at, score in enumerate(scores)},
        )

    def _verdict(self, gene: int, score: Score) -> RuleCheck:
        rule = self.model.expressions[gene]
        refuted = self.trials.refute(gene, rule, score)
        return RuleCheck(
            rule=self._text(rule),
            hypothesis="refuted" if refuted else "holds" if score.tested else "untested",
            tested=score.tested.bit_count(),
            against=self._places(score.wrong),
            repairs=self._repairs(gene, score) if refuted else [],
        )

    def _repairs(self, gene: int, score: Score) -> list[Repair]:
        trials, rule = self.trials, self.model.expressions[gene]
        found = best_fitting(trials, gene, score, single_edits(trials, gene, rule))
        found = found or best_fitting(trials, gene, score, self._refitted(gene))
        return [
            Repair(
                change=edit.change,
                gene=None if edit.gene is None else self.genes[edit.gene],
                rule=self._text(edit.rule),
                tested=new.tested.bit_count(),
                against=self._places(new.wrong),
            )
            for edit, new in found[:_REPAIRS_SHOWN]
        ]

    def _refitted(self, gene: int) -> Iterator[Edit]:
        from ableloop.inference import fit  # it loads numba

        trials = self.trials
        causes, effects = trials.causes.copy(), np.full_like(trials.effects, UNKNOWN)
        causes[trials.at_rest, gene] = UNKNOWN  # or it would be found to regulate itself
        effects[:, gene] = trials.effects[:, gene]
        if rule := fit(causes, effects, self.genes, noise=trials.noise).rules()[gene]:
            yield Edit("refit", None, expression_of(rule))

    def _text(self, rule: Expression) -> str:
        return rule.text(list(map(quoted, self.genes)))

    def _places(self, rows: int) -> list[str]:
        return [self.places[row] for row in set_bits(rows)]
