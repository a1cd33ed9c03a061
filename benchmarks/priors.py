"""Fitting the prior behind `risk` on half of the models, and checking it on the others."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from ableloop.agent import simulated
from ableloop.agent.snapshot import situation_of
from ableloop.inference.search.rule_costs import USUAL_MEAN
from ableloop.inference.search.wiring import widths_of
from ableloop.logic.equivalence import equivalent
from ableloop.logic.formula import expression_of
from ableloop.protocols.audits.hidden import HiddenRegulators
from ableloop.protocols.default import Default
from benchmarks.harness import arguments, on_all_cores, print_table
from benchmarks.models import HALVES, cohort, model

WIDTHS = np.arange(1.0, 17)
WEIGHTIEST = 50  # genes; a larger model counts as no more than this
BENCHES = {
    "Exact": ({}, 90, 220),
    "5% flipped": ({"noise": "estimate", "oracle_options": {"noise": 0.05}}, 30, 330),
}
"""With the most genes of a model, and the wells after which a campaign is broken off."""


def width_cases(paths: Sequence[Path]) -> Iterator[tuple[np.ndarray, int, float]]:
    """For each gene: what the others say of every width, its own width, and its weight."""
    for path in paths:
        rules = (
            e.genes if len(e.genes) > 12 else e.rule().regulators for e in model(path).expressions
        )
        widths = [min(len(regulators), len(WIDTHS)) for regulators in rules if regulators]
        for own in set(widths):
            others = widths.copy()
            others.remove(own)
            mean, widest = widths_of(others)
            logs, beyond = np.log(WIDTHS), np.maximum(0, WIDTHS - widest)
            features = np.c_[logs, logs * np.log(mean / USUAL_MEAN), WIDTHS - 1, beyond]
            yield features, own - 1, widths.count(own) * min(1, WEIGHTIEST / len(widths))


def bits(constants: np.ndarray, cases: Sequence[np.ndarray]) -> float:
    """The mean cost of a gene's width."""
    features, own, weights = cases
    logs = features @ constants
    costs = np.logaddexp.reduce(logs, axis=1) - logs[np.arange(len(own)), own]
    return float(np.average(costs, weights=weights) / np.log(2))


def risks(path: Path, bench: str, seed: int) -> np.ndarray:
    """Over all rounds, the rules that awaited only their risk: how many, its sum, and the wrong."""
    (settings, _, wells), network, found = BENCHES[bench], model(path), np.zeros(3)
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(folder, network, seed=seed, risk=0.01, **settings) as running,
    ):
        while running.journal.current().spent < wells and (queries := running.ask()):
            settled = set(running.certificates())
            running.tell(next(running.oracle.collect(queries)).results)
            now = situation_of(
                running.journal.current(), running.settings, running.journal.clock(), None
            )
            for gene, one in enumerate(now.findings):
                due = one.awaiting == ("hidden-regulators",) or one.status == "certified"
                if due and network.genes[gene] not in settled:
                    risk = Default().review(now, gene).audit(HiddenRegulators).audited().risk
                    wrong = not equivalent(expression_of(one.rule), network.expressions[gene])
                    found += 1, risk, wrong
    return found


def main() -> None:
    options = arguments(__doc__, seeds=1).parse_args()
    cohorts = [cohort(options.folder, name) for name in ("core", "wide", "hard", "extreme")]
    halves = {name: [path for some in cohorts for path in some[at]] for name, at in HALVES.items()}
    cases = [list(map(np.array, zip(*width_cases(half), strict=True))) for half in halves.values()]
    constants = minimize(bits, np.zeros(4), args=(cases[0],)).x
    print(f"The constants of `Widths.odds`: {constants.round(2)}.")
    fitted, unseen = (bits(constants, half) for half in cases)
    print(f"Bits for a gene's width: {fitted:.2f}, and held out {unseen:.2f}.\n")

    def rows():
        for bench, (_, genes, _) in BENCHES.items():
            for label, half in halves.items():
                small = [path for path in half if len(model(path).genes) <= genes]
                job = partial(risks, bench=bench, seed=options.first_seed)
                rules, risk, wrong = np.sum(on_all_cores(job, small), axis=0)
                yield bench, label, str(len(small)), f"{rules:,.0f}", f"{risk:.0f}", f"{wrong:.0f}"

    print_table(("Bench", "Half", "Models", "Rules", "Sum of their risks", "Wrong"), rows())


if __name__ == "__main__":
    main()
