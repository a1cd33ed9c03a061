"""The observation model against plain simulation of the mishaps that it describes."""

import numpy as np
import pytest

from ableloop.agent import fit_table
from ableloop.inference import Evidence, fit
from ableloop.inference.evidence.weights import weights_of
from ableloop.inference.search.scoring import scorings_of
from ableloop.logic import Observations, Rule, compare, parse_bnet, random_network, read_table
from ableloop.logic.records.faults import ErrorModel, ErrorRates
from tests.helpers import all_states, outputs_of


def read(rule, states, start, rates, rng):
    slips = np.where(states, rates.really_off, rates.really_on)
    true = states ^ (rng.random(states.shape) < slips)
    outputs = rule.table >> (true[:, rule.regulators] @ (1 << np.arange(rule.width))) & 1
    outputs = np.where(rng.random(len(states)) < rates.lag, start, outputs)
    return outputs ^ (rng.random(len(states)) < np.where(outputs, rates.false_off, rates.false_on))


@pytest.mark.parametrize("seed", range(10))
def test_the_chance_of_an_error_in_each_row_is_that_of_a_simulation(seed):
    rng = np.random.default_rng(seed)
    rates, rule = ErrorRates(*rng.uniform(0.01, 0.3, 5)), Rule((0, 1, 2), int(rng.integers(1, 255)))
    for start in 0, 1:
        states = np.repeat(all_states(3), 20_000, axis=0)
        wrong = (
            outputs_of(rule, all_states(3))
            != read(rule, states, start, rates, rng).reshape(8, -1).T
        )
        assert weights_of(rates, rule).miss[start] == pytest.approx(wrong.mean(axis=0), abs=0.015)


@pytest.mark.parametrize("seed", range(10))
def test_weighted_counts_are_sums_over_the_observations(seed):
    rng = np.random.default_rng(seed)
    before, after = rng.integers(-1, 2, (2, 150, 5), dtype=np.int8)
    model = ErrorModel(usual=ErrorRates(0.01, 0.1, 0.4))
    evidence, rule = Evidence(Observations((), before, after), model), Rule((1, 3), 0b0100)
    votes, rows = evidence.votes(0, rule), evidence.rows(0, rule.regulators)
    assert evidence.leads(0, rule) == pytest.approx([votes[rows == row].sum() for row in range(4)])
    agree, against = evidence.cell_support(0, rule)
    cell = (rows == 2) & (before[:, 4] == 1)
    assert (agree[:, 2, 9].sum(), against[:, 2, 9].sum()) == (
        (votes[cell] > 0).sum(),
        (votes[cell] < 0).sum(),
    )
    (scoring,) = scorings_of(evidence, 0)
    units = scoring.prices.units[after[:, 0], evidence.classes(0)]
    assert scoring.tally(rule.regulators).sum() == units[rows >= 0].sum()


def test_a_fit_finds_that_genes_lag():
    rng, network = np.random.default_rng(0), random_network(12, 3, seed=2)
    before = rng.integers(0, 2, (1200, 12))
    after = np.where(rng.random(before.shape) < 0.5, before, network.step(before))
    report = fit(before, after, network.genes, noise=0.01)
    assert [fault.kind for fault in report.diagnoses] == ["asynchronous"]
    assert not compare(report, network).inexact


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("points", [12, 200])
def test_a_slow_time_series_gives_no_false_rule_of_a_gene_that_copies_itself(
    tmp_path, noise, points
):
    rng, network = np.random.default_rng(0), parse_bnet("A, !C\nB, A\nC, A & B\nD, B | C")
    lines = ["series,time,A,B,C,D"]
    for series in range(6):
        state = rng.integers(0, 2, (1, 4))
        for time in range(points):
            lines.append(",".join(map(str, [f"s{series}", time, *state[0]])))
            state = np.where(rng.random((1, 4)) < 0.15, network.step(state), state)
    (tmp_path / "slow.csv").write_text("\n".join(lines))
    report = fit_table(read_table(tmp_path / "slow.csv", time_series=True), noise=noise)
    inexact = compare(report, network).inexact
    # A few points may never show a gene change its mind, and `unique` allows a missing regulator.
    claimed = (report.genes[name] for name in inexact if report.genes[name].status == "unique")
    assert [gene.rule for gene in claimed if gene.regulators] == []
    assert points < 100 or inexact == []
