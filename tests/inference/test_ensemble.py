import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from ableloop.agent import ensemble
from ableloop.agent.jobs.examples import write_example
from ableloop.inference.ensemble.arrays import UNIT
from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.searches import search
from ableloop.inference.ensemble.settings import Search
from ableloop.logic import InputError, Network, Problem, read_bnet, read_problem
from ableloop.logic.clauses.problem import Experiment
from ableloop.logic.clauses.tissue import Clause, Signal, Tissue


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    return read_problem(*write_example("segment-polarity", tmp_path_factory.mktemp("example")))


def random_problem(seed):
    """Any tissue, holds and unknowns, with one or several starts; and a model to score on it."""
    rng = np.random.default_rng(seed)
    species, cells = int(rng.integers(2, 7)), int(rng.choice([1, 1, 2, 3, 5]))
    tissue = Tissue(tuple("ABCDEF"[:species]), cells, ring=bool(rng.integers(2)))

    def signal():
        return Signal(
            int(rng.integers(species)), rng.random() < 0.4, cells > 1 and rng.random() < 0.4
        )

    def experiment(number):
        starts = rng.integers(0, 2, (rng.choice([1, 1, 4, 6]), species * cells), np.int8)
        targets = rng.choice([0, 1, 0.5, np.nan], (rng.integers(1, 4), species * cells))
        targets[0, 0] = 1
        held = rng.choice([0, 1, *[-1] * 10], species * cells).astype(np.int8)
        return Experiment(str(number), starts, held, targets)

    clauses = {
        Clause(
            int(rng.integers(species)),
            rng.random() < 0.4,
            tuple(sorted({signal() for _ in range(rng.integers(1, 4))})),
        ): 1.0
        for _ in range(2 * species)
    }
    experiments = list(map(experiment, range(rng.integers(1, 40))))
    return Problem(tissue, experiments, clauses, averages=True), list(clauses)


def plain_cost(problem, clauses):
    network, total = Network(problem.tissue.nodes, tuple(problem.tissue.expressions(clauses))), 0
    for _, starts, held, targets in problem.experiments:
        means = network.settle(starts, np.tile(held, (len(starts), 1)))
        costs = np.nansum(abs(means[:, None] - targets), axis=2)
        costs = costs.repeat(len(targets), axis=0).repeat(len(starts), axis=1)
        total += costs[linear_sum_assignment(costs)].sum() / len(starts)
    return total


@pytest.mark.parametrize("seed", range(60))
def test_the_compiled_scorer_agrees_with_the_plain_simulator(seed):
    problem, clauses = random_problem(seed)
    cost = Compiled(problem).cost(tuple(range(len(clauses))))
    assert cost / UNIT == pytest.approx(plain_cost(problem, clauses), abs=1e-3)


def test_a_cycle_does_not_explain_a_steady_level():
    tissue, free = Tissue(("A",)), np.array([-1], np.int8)
    level = Experiment("x", np.zeros((1, 1), np.int8), free, np.array([[0.4]]))
    problem = Problem(tissue, [level], {tissue.clause("A -| A"): 1.0})
    assert ensemble(problem, searches=1).report.best.rules == {"A": "0"}
    assert ensemble(replace(problem, averages=True), searches=1).report.best.rules == {"A": "!A"}


def test_the_example_is_the_published_problem(segments, shared):
    rows = list(csv.DictReader((shared / "segment_polarity/clauses.csv").read_text().splitlines()))
    tissue = segments.tissue
    for role, ours in (
        ("base", segments.base),
        ("candidate", segments.candidates.keys() - segments.base),
    ):
        arrows = {"+": "->", "-": "-|"}
        texts = (
            f"{r['sources']} {arrows[r['sign']]} {r['target']}" for r in rows if r["role"] == role
        )
        assert set(map(tissue.clause, texts)) == set(ours)
    reference = read_bnet(shared / "segment_polarity/reference_line.bnet")
    assert reference.genes == tissue.nodes
    for _, starts, held, targets in segments.experiments:
        assert (reference.settle(starts, held[None]) == targets).all()


def test_the_published_equations_score_1(segments):
    equations = """CIA & SLP -> wg; wg & CIA -> wg; wg & SLP -> wg; CIR -| wg; wg -> WG;
        neighbour:WG -> en; SLP -| en; en -> EN; EN -> hh; CIR -| hh; hh -> HH;
        CIA -> ptc; EN -| ptc; CIR -| ptc; ptc -> PTC; PTC & !neighbour:HH -> PTC;
        PTC & neighbour:HH -> PH; !PTC -> SMO; neighbour:HH -> SMO; EN -| ci; ci -> CI;
        CI & SMO -> CIA; CI & neighbour:hh -> CIA; CI & !SMO & !neighbour:hh -> CIR; SLP -> SLP"""
    base = list(map(segments.tissue.clause, equations.split(";")))
    for clauses, perfect in (base, True), (base[1:-1], False):
        problem = replace(segments, base=clauses, candidates={}, settings={})
        assert (ensemble(problem, searches=1).report.best.similarity == 1) == perfect


@pytest.mark.parametrize(
    "tactics",
    [
        {},
        {"strategy": "mcts"},
        *({"strategy": "mcts", off: 0} for off in ("rave", "nested", "retain", "step_iterations")),
    ],
    ids=str,
)
def test_every_model_keeps_to_the_limits_and_costs_what_is_said(segments, tactics):
    compiled = Compiled(segments)
    settings = Search(
        iterations=8000,
        threshold=0.7,
        keep=300,
        min_clauses=8,
        max_clauses=12,
        max_regulators=3,
        **tactics,
    )
    found = search(compiled.task, settings, 0).found
    assert len({one.model for one in found}) == len(found) > 100
    assert found[0].pruned_cost < compiled.cost(()) / 2
    assert (
        found
        == search(compiled.task, settings, 0).found
        != search(compiled.task, settings, 1).found
    )
    for cost, model, pruned_cost, pruned in found:
        assert (
            compiled.cost(pruned) == pruned_cost <= cost == compiled.cost(model) <= 0.3 * 240 * UNIT
        )
        assert 8 <= len(model) <= 12
        assert all(compiled.cost(tuple({*pruned} - {c})) > pruned_cost for c in pruned)
        clauses = [compiled.clauses[at] for at in compiled.with_base(model)]
        for target in {compiled.clauses[at].target for at in model}:
            own = [clause for clause in clauses if clause.target == target]
            effects = {
                (s.species, s.neighbour, s.negated ^ c.inhibits) for c in own for s in c.signals
            }
            assert len({effect[:2] for effect in effects}) == len(effects) <= 3


@pytest.mark.parametrize("strategy", ["annealing", "mcts"])
@pytest.mark.parametrize("seed", range(6))
def test_a_search_finds_the_optimum_of_a_small_problem(seed, strategy):
    problem, clauses = random_problem(seed)
    distinct = {clause.target: clause for clause in clauses}.values()  # so that none conflict
    compiled = Compiled(replace(problem, candidates=dict.fromkeys(distinct, 1.0)))
    subsets = [
        tuple(at for at in range(len(distinct)) if n >> at & 1) for n in range(2 ** len(distinct))
    ]
    found = search(compiled.task, Search(strategy=strategy, iterations=3000), 0).found
    assert found[0].cost == min(map(compiled.cost, subsets))


def test_a_weighty_candidate_is_tried_sooner():
    tissue = Tissue(("A", "B", "C"))
    start, held = np.array([[1, 1, 0]], np.int8), np.array([1, 1, -1], np.int8)
    experiment = Experiment("x", start, held, np.array([[np.nan, np.nan, 1]]))
    weights = {tissue.clause("A -> C"): 1.0, tissue.clause("B -> C"): 50.0}
    for strategy in "annealing", "mcts":
        report = ensemble(Problem(tissue, [experiment], weights), strategy=strategy, keep=1).report
        assert report.interactions[0].clause == "B -> C"
        assert report.interactions[0].frequency > 0.8


def test_the_summary_of_segment_polarity(segments):
    found = ensemble(segments, searches=24)
    report = found.report
    assert (report.best.similarity, report.best.missed, report.members) == (1, [], 24)
    assert 24 * 20 >= report.models > report.pruned_models >= len(set(found.members))
    for one in report.interactions:
        having = [model for model in found.members if one.clause in found.compiled.texts(model)]
        assert one.frequency == len(having) / 24
        assert one.effect > 0
    assert sum(cluster.share for cluster in report.clusters) == pytest.approx(1)
    assert all(cluster.representative.similarity == 1 for cluster in report.clusters)
    assert {one.agreement for one in found.predict({"wg": False, "WG": False}).values()} == {1}
    assert min(one.agreement for one in found.predict({"SMO": True}).values()) < 1
    assert found.predict({"SLP_3": True})["SLP_3"].value


def test_a_problem_that_nothing_fits_names_what_is_missed(segments):
    wild, *others = segments.experiments
    targets = wild.targets.copy()
    targets[0, segments.tissue.nodes.index("wg_1")] = 0
    twin = wild._replace(name="twin", targets=targets)
    best = ensemble(replace(segments, experiments=[wild, twin, *others]), searches=4).report.best
    assert best.similarity == pytest.approx(1 - 1 / 300)
    assert [one.node for one in best.missed] == ["wg_1"]


def test_bad_settings_are_refused(segments):
    for bad in {"iteration": 5}, {"keep": 0}, {"searches": 0}, {"seconds": -1}, {"min_clauses": 99}:
        with pytest.raises(InputError):
            ensemble(segments, **bad)
