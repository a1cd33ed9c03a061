import numpy as np
import pytest

from ableloop.inference import fit, lift_cert
from ableloop.inference.evidence.estimation import first_guess
from ableloop.inference.evidence.weighted import Evidence
from ableloop.inference.evidence.weights import margin_in_read_outs
from ableloop.logic import InputError, Observations, compare, parse_bnet, random_network
from ableloop.logic.records.faults import ErrorModel, ErrorRates


def noisy(network, before, rate, rng):
    return network.step(before) ^ (rng.random(before.shape) < rate)


def test_the_error_bound_holds_for_the_sequential_test():
    rng, noise = np.random.default_rng(0), 0.25
    leads = (
        np.where(rng.random((200_000, 80)) < noise, -1, 1)
        .astype(np.int8)
        .cumsum(axis=1, dtype=np.int8)
    )
    margin, bound = margin_in_read_outs(ErrorRates.flips(noise), 0)
    first = (abs(leads) >= margin).argmax(axis=1)
    wrong = (leads[np.arange(len(leads)), first] == -margin).mean()
    assert 0.7 * bound < wrong < 1.15 * bound <= 0.0035


def test_a_row_is_observed_once_its_lead_reaches_the_margin():
    def status(ones, zeros):
        after = np.array([[1]] * ones + [[0]] * zeros, np.int8)
        return lift_cert(
            Evidence(
                Observations((), np.zeros_like(after), after),
                ErrorModel(usual=ErrorRates.flips(0.05)),
            ),
            0,
            (),
        ).status

    assert margin_in_read_outs(ErrorRates.flips(0.05), 0)[0] == 2
    assert [status(1, 0), status(2, 0), status(2, 1), status(1, 3)] == ["open", "unique"] * 2


@pytest.mark.parametrize("rate", [0.0, 0.02, 0.1])
def test_the_estimate_is_a_close_upper_limit_that_ignores_one_erratic_gene(rate):
    rng, network = np.random.default_rng(1), random_network(20)
    before = np.tile(rng.integers(0, 2, (200, 20), dtype=np.int8), (2, 1))
    after = noisy(network, before, rate, rng)
    after[:, 0] = rng.integers(0, 2, 400)
    model = first_guess(Evidence(Observations((), before, after)), None)
    assert 0.9 * rate <= model.usual.noise <= 1.2 * rate + 0.003
    assert list(model.own) == [0]


def test_proposals_tolerate_errors(cell_cycle):
    rng = np.random.default_rng(0)
    before = rng.integers(0, 2, (2500, 10))
    for noise in 0.05, "estimate":
        report = fit(before, noisy(cell_cycle, before, 0.05, rng), cell_cycle.genes, noise=noise)
        assert not compare(report, cell_cycle).inexact
        assert report.counts() == {"unique": 10}
    with pytest.raises(InputError, match="No state is repeated"):
        fit([[0]], [[1]], noise="estimate")


def test_one_stray_read_out_never_adds_a_regulator():
    network = parse_bnet("A, A\nB, B\nC, C\nD, A")
    before = np.array([[0, 0, 0, 0]] * 9 + [[1, 0, 0, 0]] * 9 + [[0, 1, 0, 0]])
    after = network.step(before)
    after[-1, 3] = 1
    assert fit(before, after, network.genes).genes["D"].rule == "A | B"
    assert fit(before, after, network.genes, noise=0.002).genes["D"].rule == "A"
