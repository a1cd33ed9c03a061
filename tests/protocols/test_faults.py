"""Campaigns under `init`'s defaults, on a bench with a fault that nobody declares."""

import numpy as np
import pytest

from ableloop.agent import Campaign, simulated
from ableloop.agent.settings import LAB_DEFAULTS
from ableloop.logic import InputError, compare, parse_bnet, random_network
from ableloop.logic.records.plates import on_edge
from tests.helpers import all_states, answers, cli, cli_json, finish, outputs_of, write_table

NETWORK = random_network(14, 3, seed=3)
RING = "".join(f"G{n}, G{(n + 1) % 8}\n" for n in range(8))


@pytest.fixture
def run(tmp_path):
    def campaign_with(network=NETWORK, settings=None, **flaws):
        options = LAB_DEFAULTS | (settings or {})
        with simulated(tmp_path / "c", network, oracle_options=flaws, **options) as campaign:
            report = campaign.run()
            assert campaign.verify().problems == []
            assert not compare(report, network).wrong_certificates
            return report, campaign

    return campaign_with


def kinds(report):
    return [fault.kind for fault in report.diagnoses]


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_sound_bench_gets_no_diagnosis(run, noise):
    report, _ = run(noise=noise)
    assert (report.stop_reason, report.diagnoses) == ("all certified", [])


@pytest.mark.parametrize(
    ("flaw", "kind", "rate"),
    [
        ({"update_chance": 0.5}, "asynchronous", ("lag", 0.5)),
        ({"drop_outs": 0.3}, "drop-outs", ("false_off", 0.3)),
        ({"failed_knockdowns": 0.1}, "failed-perturbations", ("really_on", 0.1)),
        ({"noise": 0.01, "noisy_genes": {"G5": 0.25}}, "noisy-reporter", ("noise", 0.25)),
    ],
)
def test_a_fault_is_estimated_named_and_stands_on_the_certificates(run, flaw, kind, rate):
    report, campaign = run(**flaw)
    assert (report.stop_reason, kinds(report)) == ("all certified", [kind])
    assert "G5" in report.diagnoses[0].genes and report.diagnoses[0].wells
    issued = campaign.certificates()["G5"]
    assert -0.03 < getattr(issued.rates, rate[0]) - rate[1] < 0.09, "it is an upper limit"
    assert f"{getattr(issued.rates, rate[0]):g}" in " ".join(issued.assumptions)


@pytest.mark.parametrize("number", [1, 3])
@pytest.mark.parametrize(
    ("flaw", "cause"),
    [("dead_plates", "reads off"), ("rotated_plates", "turned"), ("shuffled_plates", "shuffled")],
)
def test_a_bad_plate_is_named_and_set_aside(run, flaw, cause, number):
    report, campaign = run(**{flaw: [number]})
    plate = [r.id for r in campaign.journal.current().requests.values() if r.plate == f"P{number}"]
    (fault,) = report.diagnoses
    assert (report.stop_reason, fault.kind, sorted(fault.wells)) == (
        "all certified",
        "bad-plate",
        plate,
    )
    assert cause in fault.message


def test_a_plate_that_is_restored_counts_again_and_is_never_set_aside_again(run):
    report, campaign = run(dead_plates=[2])
    assert "set aside" in [change.kind for change in campaign.history()]
    cli("restore", campaign.path, "P2", "--reason", "It was fine")
    after = campaign.run()
    assert "bad-plate" not in kinds(after)
    assert set(report.diagnoses[0].wells) <= campaign.journal.current().observations.keys()
    assert campaign.verify().ok


def test_swapped_wells_are_named_once_repeats_have_outvoted_them(run):
    report, campaign = run(random_network(24, 3, seed=1), swapped_wells=[3])
    state, (fault,) = campaign.journal.current(), report.diagnoses
    assert (report.stop_reason, fault.kind) == ("all certified", "bad-wells")
    assert [state.requests[name].plate for name in fault.wells] == ["P3", "P3"]


def test_later_plates_avoid_an_edge_that_reads_off(run):
    report, campaign = run(edge_effect=1)
    state = campaign.journal.current()
    edge = [request.id for request in state.requests.values() if on_edge(request.well, 96)]
    assert (report.stop_reason, kinds(report)) == ("all certified", ["edge-effect"])
    assert sorted(report.diagnoses[0].wells) == edge
    assert max(state.asked_in[name] for name in edge) <= 3 < report.rounds


@pytest.mark.parametrize("noise", [0, "estimate"])
def test_a_bench_that_reads_nothing_but_off_certifies_nothing(run, noise):
    report, _ = run(settings={"noise": noise}, dead_reporters=dict.fromkeys(NETWORK.genes, 1))
    assert (report.stop_reason, report.counts()["certified"]) == ("needs attention", 0)
    assert {fault.genes for fault in report.diagnoses} == {(gene,) for gene in NETWORK.genes}


@pytest.mark.parametrize("noise", [0, "estimate"])
@pytest.mark.parametrize("dies_in", [1, 2, 3])
def test_a_dead_reporter_is_named_and_the_campaign_resumes_once_it_is_mended(run, dies_in, noise):
    report, campaign = run(settings={"noise": noise}, dead_reporters={"G5": dies_in})
    assert (report.stop_reason, report.counts()["certified"]) == ("needs attention", 13)
    assert [(f.kind, f.genes) for f in report.diagnoses] == [("dead-reporter", ("G5",))]
    assert "dead-reporter: G5" in cli("status", campaign.path).stdout
    cli("resume", campaign.path, "--reason", "New antibody")
    report = finish(campaign, NETWORK)
    assert (report.stop_reason, compare(report, NETWORK).inexact) == ("all certified", [])
    assert campaign.verify().problems == []
    with pytest.raises(InputError, match="nothing to resume"):
        campaign.resume("again")


def test_an_unmeasured_regulator_is_not_passed_off_as_noise(run):
    network = parse_bnet(RING + "X, G0 | H\nY, G1 & !H\nH, H")
    report, _ = run(network, hidden=["H"], hidden_on=0.1)
    assert (report.stop_reason, report.counts()["certified"]) == ("needs attention", 8)
    assert [(f.kind, f.genes) for f in report.diagnoses] == [
        ("hidden-regulator", ("X",)),
        ("hidden-regulator", ("Y",)),
    ]


def test_an_unmeasured_regulator_of_most_genes_is_not_passed_off_as_drop_outs(run):
    network = parse_bnet("".join(f"G{n}, G{(n + 1) % 16} & !H\n" for n in range(16)))
    report, _ = run(network, hidden=["H"], hidden_on=0.1)
    assert (report.stop_reason, set(kinds(report))) == ("needs attention", {"hidden-regulator"})


def test_a_bench_on_which_nothing_repeats_stops_early_and_carries_on_when_told(run):
    report, campaign = run(noise=0.5)
    assert (report.stop_reason, kinds(report)) == ("needs attention", ["unrepeatable"])
    assert report.observations < 250
    campaign.retract([f"P{plate + 1}" for plate in range(report.rounds)], "Wrong buffer")
    assert finish(campaign, NETWORK).stop_reason == "all certified"


def test_three_bad_plates_in_a_row_stop_the_campaign(run):
    report, _ = run(dead_plates=list(range(3, 30)))
    assert (report.stop_reason, report.rounds) == ("needs attention", 5)


@pytest.mark.parametrize("seed", range(8))
def test_no_certificate_stands_against_a_true_well(tmp_path, seed):
    network = parse_bnet(RING + "Y, G0 | (G1 & !G2 & G3 & !G4 & G5)")
    with simulated(tmp_path / "c", network, noise="estimate", seed=seed) as campaign:
        state = np.array([[0, 1, 0, 1, 0, 1, seed % 2, 1, 0]])
        campaign.tell(write_table(tmp_path / "t.csv", network.genes, state, network.step(state)))
        report = campaign.run()
        assert campaign.verify().problems == []
    assert (report.stop_reason, compare(report, network).inexact) == ("all certified", [])


def test_one_stray_is_repeated_and_outvoted_before_its_gene_is_certified(tmp_path):
    with Campaign.create(tmp_path, NETWORK.genes, noise="estimate") as campaign:
        first = campaign.ask()
        readings = answers(NETWORK, first)
        readings["Q0003"]["G5"] ^= True
        campaign.tell(readings)
        assert finish(campaign, NETWORK).stop_reason == "all certified"
        states = [seen.before for seen in campaign.journal.current().observations.values()]
    assert states.count(states[2]) >= 3


@pytest.mark.parametrize("limit", [None, 0.03])
def test_the_bound_on_random_states_holds_where_the_risk_does_not(tmp_path, limit):
    network = parse_bnet(RING + "Y, G0 & !G1 & (G2 | !G3 | G4 | !G5 | G6 | !G7)")
    states = all_states(9)
    with simulated(tmp_path, network, max_wrong_share=limit) as campaign:
        report, issued = campaign.run(), campaign.certificates()
        assert campaign.verify().problems == []
    wrong = (
        network.step(states) != np.array([outputs_of(rule, states) for rule in report.rules()]).T
    )
    for gene, share in zip(network.genes, wrong.mean(axis=0), strict=True):
        assert share <= issued[gene].wrong_share <= (limit or 0.5)


def test_a_rehearsal_takes_the_simulators_faults(tmp_path):
    cli("init", tmp_path, "--genes", "A,B,C,D,E,F,G,H")
    options = "--config", tmp_path / "campaign.toml", "--runs", 2, "--regulators", 2
    outcome = cli_json("rehearse", *options, "--fault", "drop_outs=0.2")
    assert (outcome["diagnoses"], outcome["exact_runs"]) == ({"drop-outs": 2}, 2)
    assert "Cannot read --fault" in cli("rehearse", "--fault", "drop_outs", ok=False).stderr


def test_a_small_plate_that_one_gene_turns_off_is_not_dead(tmp_path):
    ring = "".join(f"G{n}, G{(n + 1) % 15} & !Death\n" for n in range(15))
    network = parse_bnet(f"{ring}Death, Death")
    with simulated(tmp_path, network, noise="estimate", round_size=3, first_round=48) as campaign:
        while campaign.status().rounds < 25 and (queries := campaign.ask()):
            campaign.tell(answers(network, queries))
        plates = {}
        for well in campaign.journal.current().requests.values():
            plates.setdefault(well.plate, []).append(well.before[-1])
        assert ["1"] * 3 in plates.values() and not campaign.status().diagnoses
