"""Claims on trial: the stated risk, the forecast of cost, and the test of a published model."""

import tempfile
from functools import partial
from statistics import median

import numpy as np

from ableloop.agent import simulated
from ableloop.logic import Network, compare, settle_asynchronously
from benchmarks.harness import arguments, cases, on_all_cores, print_table
from benchmarks.models import Case, model
from benchmarks.screens import rng_of
from benchmarks.steady import inputs_of, random_experiments

HOLDS, MOST_WELLS, ROUND = 3, 192, 4


def risks(case: Case, risk: float) -> tuple[int, float, int, bool]:
    """The certificates, the sum of their stated risks, and those that are wrong. And whether every
    forecast from half-way on held the true cost.
    """
    network, reports = model(case[0]), []
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(folder, network, seed=case[1], risk=risk) as campaign,
    ):
        wrong = compare(last := campaign.run(progress=reports.append), network).wrong_certificates
        issued = campaign.journal.current().certificates.values()
    held = all(
        one.outlook.wells[0] <= last.observations - one.observations <= one.outlook.wells[1]
        for one in reports
        if one.outlook and 2 * one.observations >= last.observations
    )
    return len(issued), sum(certificate.risk for certificate in issued), len(wrong), held


def wells_to_refute(case: Case) -> tuple[int, int] | None:
    """At rest, with one sign reversed in the widest rule: by planned wells, and by random ones."""
    network, rng = model(case[0]), rng_of(case)
    rules = [expression.rule() for expression in network.expressions]
    plain = [gene for gene, rule in enumerate(rules) if gene not in rule.regulators]
    if not plain:
        return None
    gene = max(plain, key=lambda gene: rules[gene].width)
    true, bit = rules[gene], 1 << int(rng.integers(rules[gene].width))
    outputs = "".join(true.outputs[row ^ bit] for row in range(len(true.outputs)))
    rules[gene] = true.from_outputs(true.regulators, outputs)
    published = Network.from_rules(network.genes, rules)

    def first(states: np.ndarray, held: np.ndarray) -> int:
        known = (states[:, [gene, *true.regulators]] >= 0).all(axis=1) & ~held[:, gene]
        refuting = known & (published.step(states.clip(0))[:, gene] != states[:, gene])
        return int(refuting.argmax()) + 1 if refuting.any() else MOST_WELLS

    starts, held = random_experiments(network, HOLDS, MOST_WELLS, rng)
    found = settle_asynchronously(network, starts, held, rng.spawn(MOST_WELLS))
    by_chance = first(np.where(found.oscillating, -1, found.states), held >= 0)
    lab = {"kind": "endpoint", "inputs": inputs_of(network), "max_forced": HOLDS}
    small = {"searches": 2, "search": {"iterations": 10}, "round_size": ROUND, "budget": MOST_WELLS}
    with (
        tempfile.TemporaryDirectory() as folder,
        simulated(folder, network, model=published, seed=case[1], **lab, **small) as campaign,
    ):
        while queries := campaign.ask():
            campaign.tell(next(campaign.oracle.collect(queries)).results)
            report = campaign.status()
            if report.genes[network.genes[gene]].hypothesis == "refuted":
                break
    return report.observations, min(MOST_WELLS, -(-by_chance // ROUND) * ROUND)


def main() -> None:
    jobs = cases(arguments(__doc__, seeds=1).parse_args())
    pairs = np.array([pair for pair in on_all_cores(wells_to_refute, jobs) if pair])
    rows = zip(("Planned", "Random"), pairs.T, strict=True)
    print_table(
        ("Wells", "Mean", "Median"), ((n, f"{x.mean():.1f}", f"{median(x):g}") for n, x in rows)
    )
    totals = []
    for risk in 0.003, 0.1:
        issued, stated, wrong, held = np.sum(on_all_cores(partial(risks, risk=risk), jobs), axis=0)
        totals.append(
            (
                f"{risk:g}",
                f"{issued:,.0f}",
                f"{stated:.1f}",
                f"{wrong:.0f}",
                f"{held / len(jobs):.0%}",
            )
        )
    print_table(
        ("`risk`", "Certificates", "Wrong, as stated", "Wrong, in truth", "Forecasts held"), totals
    )


if __name__ == "__main__":
    main()
