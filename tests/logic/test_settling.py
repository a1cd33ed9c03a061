import numpy as np
import pytest

from ableloop.logic import InputError, parse_bnet, settle_asynchronously
from ableloop.logic.dynamics import settling
from tests.logic.brute_force import attractors, tangled_network


def runs(network, start, held, count, seed=0):
    generators = np.random.default_rng(seed).spawn(count)
    return settle_asynchronously(network, [start] * count, [held] * count, generators)


def test_a_run_ends_inside_an_attractor_that_it_can_reach():
    rng, cycles = np.random.default_rng(0), 0
    for _ in range(150):
        network, start = tangled_network(rng), rng.integers(0, 2, 6)
        held = rng.choice([-1, 0, 1], 6, p=[0.9, 0.05, 0.05])
        possible = attractors(network, start, held)
        for state, oscillating, exact in zip(*runs(network, start, held, 3), strict=True):
            (home,) = [states for states in possible if (states == state).all(1).any()]
            assert exact and (oscillating == (home.min(0) != home.max(0))).all()
            cycles += oscillating.any()
    assert cycles > 50


def test_a_transient_that_lasts_millions_of_steps_is_not_taken_for_a_cycle():
    clocks = [f"C{n}" for n in range(26)]
    lines = [f"{name}, !{name} & !Stop" for name in clocks]
    network = parse_bnet("\n".join([*lines, f"Stop, Stop | {' & '.join(clocks)}"]))
    found = runs(network, [0] * 27, [-1] * 27, 2)
    assert found.states.tolist() == [[0] * 26 + [1]] * 2
    assert found.exact.all() and not found.oscillating.any()


def test_races_and_phases_vary_by_generator_alone():
    network = parse_bnet("A, !B\nB, !A\nC, !C")
    found = runs(network, [0, 0, 0], [-1] * 3, 60)
    assert len(np.unique(found.states, axis=0)) == 4
    assert (runs(network, [0, 0, 0], [-1] * 3, 9).states == found.states[:9]).all()


def test_a_long_run_stands_for_an_attractor_that_is_too_large(monkeypatch):
    monkeypatch.setattr(settling, "_EFFORT", 0)
    found = runs(parse_bnet("A, !B\nB, A\nC, 1"), [0, 0, 0], [-1] * 3, 1)
    assert found.oscillating.tolist() == [[True, True, False]] and not found.exact[0]


def test_a_run_needs_a_whole_start_and_a_generator(small):
    with pytest.raises(InputError, match="value of every gene"):
        runs(small, [-1] * 6, [-1] * 6, 1)
    with pytest.raises(InputError, match="one generator for each"):
        settle_asynchronously(small, [[0] * 6], None, [])
