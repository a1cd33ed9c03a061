"""Predictions and checks, for people to read."""

from collections import Counter
from collections.abc import Mapping

import click

from ableloop.agent.cli.display import print_table, printable
from ableloop.agent.views.agreement import agreement, caution
from ableloop.logic.records.checks import ModelCheck, RuleCheck
from ableloop.logic.records.predictions import Intervention, Interventions, Prediction
from ableloop.logic.records.report import some
from ableloop.logic.records.results import skipped_lines

_PLURALS = {"oscillates": "oscillate", "holds": "hold"}
_SAMPLED = "The network is too large to explore in full, so sampled runs stand in"


def print_predictions(genes: Mapping[str, Prediction]) -> None:
    rows = [
        (name, _outcome(one), agreement(one), "held" if one.held else _basis(one))
        for name, one in genes.items()
    ]
    print_table(("Gene", "Settles", "Agreement", "Rests on"), rows)
    free = [one for one in genes.values() if not one.held]
    click.echo(
        f"\n{_counted(Counter(one.outcome for one in free))}; "
        f"{sum(one.certified for one in free)} of {len(free)} rest on certified rules alone."
    )
    if warning := caution(free):
        click.echo(warning)
    if sampled := sum(not one.exact for one in free):
        click.echo(f"{_SAMPLED} for {sampled} genes. They may miss some endings.")


def print_interventions(found: Interventions) -> None:
    goal = printable(_values(found.goal))
    if not found.sets:
        click.echo(f"No feasible set of up to {found.searched_holds} holds is sure to give {goal}.")
    else:
        rows = [(_values(one.hold) or "none needed", _basis(one)) for one in found.sets]
        print_table((f"Holds that give {goal}", "Rests on"), rows)
    if found.searched_holds < found.max_holds:
        click.echo(f"The search reached its limit after the sets of {found.searched_holds}.")
    if not found.exact:
        click.echo(f"{_SAMPLED} for some sets. The list may be wrong about those.")


def print_check(found: ModelCheck) -> None:
    for line in skipped_lines(found.skipped.items()):
        click.echo(printable(line), err=True)
    rows = [
        (name, one.hypothesis, str(one.tested), some(one.against), _repair(one))
        for name, one in found.genes.items()
    ]
    print_table(("Gene", "Rule", "Tested in", "Against it", "Repair"), rows)
    click.echo(
        f"\n{_counted(Counter(one.hypothesis for one in found.genes.values()))}. "
        f"{found.agreement:.1%} of {found.values:,} values agree, "
        f"in {found.used:,} of {found.rows:,} rows."
    )


def _counted(counts: Counter[str]) -> str:
    return (
        ", ".join(
            f"{count} {_PLURALS.get(word, word) if count > 1 else word}"
            for word, count in counts.most_common()
        )
        or "All are held"
    )


def _values(values: Mapping[str, bool]) -> str:
    return ",".join(f"{gene}={int(on)}" for gene, on in values.items())


def _outcome(one: Prediction) -> str:
    return (" or ".join(one.endings) or one.outcome) + " (sampled)" * (not one.exact)


def _basis(one: Prediction | Intervention) -> str:
    return f"{'certified ' * one.certified}rules of {some(one.rests_on)}"


def _repair(one: RuleCheck) -> str:
    if not one.repairs:
        return "none fits" * (one.hypothesis == "refuted")
    best, *others = one.repairs
    change = " ".join(filter(None, [best.change, best.gene]))
    return f"{change}: {best.rule}" + " (others fit too: see --json)" * bool(others)
