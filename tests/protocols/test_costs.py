from collections import Counter

import pytest

from ableloop.agent import simulated
from ableloop.agent.jobs.examples import example_model
from ableloop.logic import compare, random_network
from tests.helpers import cli

NETWORK = example_model("cell-cycle")
CONDITIONS = {
    name: dict.fromkeys(NETWORK.genes, on) for name, on in [("low", False), ("high", True)]
}
AT_REST = {"kind": "endpoint", "searches": 2, "search": {"iterations": 10}}


def run(folder, **settings):
    with simulated(folder, NETWORK, controls=2, **settings) as campaign:
        report = campaign.run()
        assert campaign.verify().ok
        return report, list(campaign.journal.current().requests.values())


def test_full_plates_leave_no_well_empty_and_save_rounds(tmp_path):
    report, wells = run(tmp_path / "full", full_plates=True)
    assert set(Counter(well.plate for well in wells).values()) == {96}
    assert report.stop_reason == "all certified"
    assert report.rounds < run(tmp_path / "usual")[0].rounds


def test_one_full_plate_of_fresh_wells_is_enough_for_stability(tmp_path):
    network = random_network(12, 2, seed=1)
    with simulated(tmp_path, network, full_plates=True) as campaign:
        report = campaign.run()
        assert (report.stop_reason, report.rounds) == ("all certified", 2)
        assert campaign.verify().ok and not compare(report, network).inexact


@pytest.mark.parametrize("kind", [{}, AT_REST])
@pytest.mark.parametrize("full", [False, True])
def test_a_plate_keeps_to_one_condition_and_the_round_to_its_budget(tmp_path, kind, full):
    lab = {"conditions": CONDITIONS, "max_forced": 3, "budget": 250, "replicates": 2}
    _, wells = run(tmp_path, one_condition_per_plate=True, full_plates=full, **lab, **kind)
    plates = Counter(well.plate for well in wells)
    assert len({(well.plate, well.condition) for well in wells}) == len(plates) > 2
    assert set(Counter(well.plate for well in wells if well.role == "control").values()) == {2}
    assert len(wells) <= 250 and (plates["P1"] == 96) == full


def test_the_outlook_holds_the_cost_and_names_the_widest_rule(tmp_path):
    reports = []
    with simulated(tmp_path, NETWORK) as campaign:
        last = campaign.run(progress=reports.append)
    halfway = next(one for one in reports if 2 * one.observations >= last.observations)
    (least, most), costs = halfway.outlook.wells, halfway.outlook.genes
    assert least <= last.observations - halfway.observations <= most and last.outlook is None
    widths = {name: len(gene.regulators) for name, gene in halfway.genes.items()}
    assert widths[max(costs, key=costs.get)] == max(widths.values())
    shown = cli("status", tmp_path, "--at", f"round:{halfway.rounds - 1}", "--wells", 5000).stdout
    assert "5,000 more wells should be enough" in shown
