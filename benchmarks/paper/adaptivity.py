"""When targeted queries help: twin pairs, paced rounds, and gating by the widest rule."""

import tempfile
from functools import partial

import numpy as np

from ableloop.inference import fit
from ableloop.logic import Rule
from ableloop.logic.canalizing import Step, rule_of
from benchmarks.closed_loop import exact_share
from benchmarks.harness import campaign, on_all_cores, print_table
from benchmarks.models import random_cases
from benchmarks.paper.study import Study, percent, widest

GENES, PAIRS = 50, 200
TABLE_9 = {100_000: "100 / 5 / 2.9 / 1495", 75: "100 / 93 / 15.7 / 1260"}
GATING = {4: "99.41 (17 models), 93.97 (14 held out)", 5: "95.44 (held out)", 6: "99.23, 92.85"}


def twin_pair(seed: int) -> list[bool]:
    """Two rules on four regulators differ in one row that the data avoid; either may be true."""
    rng = np.random.default_rng(seed)
    while True:
        regulators, hidden = rng.choice(GENES, 4, replace=False).tolist(), int(rng.integers(16))
        first = rule_of([Step(gene, *rng.integers(0, 2, 2).tolist()) for gene in regulators])
        twin = Rule(first.regulators, first.table ^ 1 << hidden)
        if twin.essential() == twin and 3 <= first.table.bit_count() <= 13:
            break
    truth = first if rng.random() < 0.5 else twin

    def rows(states: np.ndarray) -> np.ndarray:
        return states[:, truth.regulators] @ (1 << np.arange(4))

    def resolved(states: np.ndarray) -> bool:
        after = np.full(states.shape, np.nan)
        after[:, 0] = [truth.table >> row & 1 for row in rows(states).tolist()]
        return fit(states, after, proposer="neural").rules()[0] == truth

    states = rng.integers(0, 2, (500, GENES))
    inside, (extra, *seen) = states[rows(states) == hidden], states[rows(states) != hidden]
    return [resolved(np.array([*seen, *more])) for more in ([], [extra], inside[:1])]


def twins(study: Study) -> None:
    shares = np.mean(on_all_cores(twin_pair, range(PAIRS)), axis=0)
    labels = "No further query", "One query of an observed row", "One query of the hidden row"
    print(f"Twin pairs (Appendix D.1): % of {PAIRS} in which the neural proposer's rule is true.\n")
    published = "46.5", "resolves none", "100"
    print_table(("", "Paper", "Here"), zip(labels, published, map(percent, shares), strict=True))


def pacing(study: Study) -> None:
    def outcome(cases, cap: int) -> str:
        job = partial(
            campaign,
            warm_start=(500, "trajectory"),
            protocol="paper",
            proposer="neural",
            budget=1500,
            round_size=cap,
        )
        runs = on_all_cores(job, cases)
        certified = np.mean([run.report.counts()["certified"] / GENES for run in runs])
        rounds, seen = np.mean([(run.report.rounds, run.report.observations) for run in runs], 0)
        return f"{percent(np.mean([r.share for r in runs]), certified)} / {rounds:.1f} / {seen:.0f}"

    print("Table 9, from trajectories. % recovered / % certified / rounds / observations.\n")
    with tempfile.TemporaryDirectory() as folder:
        cases = random_cases(folder, [GENES] * 10, 4)
        print_table(
            ("Cap on a round", "Paper", "Here"),
            (
                ("75" if c == 75 else "none", paper, outcome(cases, c))
                for c, paper in TABLE_9.items()
            ),
        )


def gating(study: Study) -> None:
    cases = study.cases
    passive = on_all_cores(partial(exact_share, rows=500, proposer="neural"), cases)
    runs = on_all_cores(partial(campaign, protocol="paper", proposer="neural", budget=500), cases)
    active = np.array([(run.share, run.report.observations) for run in runs])
    widths = np.array([widest(path) for path, _ in cases])

    def row(gate: int) -> tuple[str, ...]:
        share = np.where(widths <= gate, passive, active[:, 0]).mean()
        seen = np.where(widths <= gate, 500, active[:, 1]).mean()
        return str(gate), GATING.get(gate, ""), f"{100 * share:.2f}", f"{seen:.0f}"

    print(
        "Gating (Section 6): 500 random rows if no rule is wider than τ, and otherwise the loop.\n"
    )
    print_table(
        ("τ", "Paper, % per-gene exact", "Here", "Observations"), map(row, (0, 2, 3, 4, 5, 6))
    )
