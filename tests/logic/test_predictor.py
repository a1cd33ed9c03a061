import numpy as np
import pytest

from ableloop.logic import InputError, Network, Predictor, parse_bnet, read_model
from ableloop.logic.dynamics import fates, goals
from benchmarks.predictions import aeon_endings, experiment, intervening, smallest_sets
from tests.logic.brute_force import attractors, tangled_network


def true_endings(network, hold, start):
    first = [-1 if start.get(g, 0) is None else start.get(g, 0) for g in network.genes]
    found = attractors(network, first, [hold.get(gene, -1) for gene in network.genes])
    return {
        gene: {{0: "off", 1: "on"}.get(states[:, at].mean(), "oscillates") for states in found}
        for at, gene in enumerate(network.genes)
    }


def cases(count, genes=6):
    rng = np.random.default_rng(genes)
    for _ in range(count):
        network = tangled_network(rng, genes)
        hold = {gene: bool(rng.integers(2)) for gene in network.genes[1:] if rng.random() < 0.1}
        start = {gene: rng.choice([False, False, True, True, None]) for gene in network.genes}
        yield network, hold, start, rng


def scrambled(network, kept, rng):
    pairs = zip(network.expressions, tangled_network(rng).expressions, strict=True)
    rules = (pair[gene not in kept] for gene, pair in zip(network.genes, pairs, strict=True))
    return Network(network.genes, tuple(rules))


def test_endings_are_those_of_the_whole_graph_and_rest_on_the_rules_named():
    outcomes = set()
    for network, hold, start, rng in cases(100):
        found = Predictor.of(network).predict(hold, start)
        assert {g: set(x.endings) for g, x in found.items()} == true_endings(network, hold, start)
        assert all(one.exact for one in found.values())
        other = scrambled(network, found["G0"].rests_on, rng)
        assert true_endings(other, hold, start)["G0"] == set(found["G0"].endings)
        outcomes.add(found["G0"].outcome)
    assert outcomes == {"on", "off", "oscillates", "either"}


def test_a_certified_outcome_stands_whatever_the_other_rules_are():
    sure = 0
    for network, hold, start, rng in cases(40):
        found = Predictor(network.genes, network.expressions, network.genes[:4]).predict(
            hold, start
        )
        truth = true_endings(scrambled(network, network.genes[:4], rng), hold, start)
        for gene, one in found.items():
            assert one.certified == (set(one.rests_on) <= set(network.genes[:4]))
            assert not one.certified or set(one.endings) == truth[gene]
            sure += one.certified
    assert 50 < sure < 175


def test_a_gene_with_no_rule_leaves_unknown_only_what_it_can_reach():
    network = parse_bnet("U, U\nS, S\nA, U & S\nB, A | B")
    predictor = Predictor(network.genes, [None, *network.expressions[1:]], {"A"})
    found = predictor.predict({"S": False})
    assert [one.outcome for one in found.values()] == ["unknown", "off", "off", "off"]
    assert (found["A"].certified, found["B"].certified, found["U"].value) == (True, False, None)
    assert predictor.predict({"S": True})["B"].outcome == "unknown"


def test_memory_may_catch_a_pulse():
    network = parse_bnet("S, S\nSlow, S\nPulse, S & !Slow\nLatch, Latch | Pulse")
    found = Predictor.of(network).predict({"S": True})
    assert (found["Pulse"].outcome, found["Latch"].endings) == ("off", ("off", "on"))
    assert 0.5 < found["Latch"].agreement < 1 and found["Latch"].value is False


def test_the_smallest_holds_are_those_that_trying_all_finds():
    sizes = set()
    for network, _, start, _ in cases(30, genes=5):
        found = Predictor.of(network).interventions({"G0": True}, 3, start=start)
        expected = smallest_sets(
            network.genes[1:],
            3,
            lambda hold, n=network, s=start: true_endings(n, hold, s)["G0"] == {"on"},
        )
        assert len(found.sets) == len(expected) and all(x.hold in expected for x in found.sets)
        assert found.exact and found.searched_holds == 3
        sizes.update(map(len, expected))
    assert sizes >= {0, 1, 2}


def test_limits_are_owned_up_to(monkeypatch, cell_cycle):
    monkeypatch.setattr(fates.fates, "__defaults__", (fates.Effort(work=0, runs=10),))
    found = Predictor.of(parse_bnet("A, !A\nB, 1")).predict({})
    assert [(x.outcome, x.exact) for x in found.values()] == [("oscillates", False), ("on", True)]
    monkeypatch.setattr(goals, "MOST_WORK", 0)
    assert Predictor.of(cell_cycle).interventions({"CycB": True}).searched_holds == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.predict({"Z": True}), "not one of the genes"),
        (lambda p: p.predict({"A": None}), "Use True or False"),
        (lambda p: p.predict({"A": True, "a": False}), "named twice"),
        (lambda p: p.predict("A"), "genes with their values"),
        (lambda p: p.interventions({}), "Name a gene"),
        (lambda p: p.interventions({"A": True}, -1), "whole number"),
        (lambda p: p.interventions({"A": True}, hold={"A": True}), "cannot also be held"),
    ],
)
def test_bad_questions_are_refused(small, call, message):
    with pytest.raises(InputError, match=message):
        call(Predictor.of(small))


def test_aeon_agrees_on_the_cell_cycle(cell_cycle):
    pytest.importorskip("biodivine_aeon")
    assert dict(intervening(cell_cycle, 0, 100))["as AEON"]


def test_aeon_agrees_on_published_models(shared):
    pytest.importorskip("biodivine_aeon")
    models = map(read_model, sorted((shared / "models").glob("0[0-3]*.bnet")))
    small = [network for network in models if len(network.genes) <= 30]
    assert len(small) >= 8
    for network in small:
        hold, start = experiment(network, np.random.default_rng(1))
        found = Predictor.of(network).predict(hold, start)
        assert {g: set(x.endings) for g, x in found.items()} == aeon_endings(network, hold, start)
