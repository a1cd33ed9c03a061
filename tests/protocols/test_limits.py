import itertools

import numpy as np
import pytest

from ableloop.agent import Campaign, simulated
from ableloop.logic import InputError, compare, parse_bnet, random_network
from ableloop.protocols import Design
from ableloop.protocols.benches.forcing import Limits
from benchmarks.real_bench import limited as limited_campaign
from tests.helpers import all_states, answers, filled, read_rows, write_rows


def random_limits(genes, rng):
    def some():
        return [gene for gene in genes if rng.random() < 0.15]

    return {
        "conditions": {
            f"c{n}": {gene: rng.random() < 0.5 for gene in genes} for n in range(rng.integers(1, 4))
        },
        "max_forced": int(rng.integers(0, 4)),
        "only_off": some(),
        "only_on": some(),
        "unforceable": some(),
        "forbidden_pairs": [rng.choice(genes, 2, replace=False).tolist() for _ in range(3)],
    }


def obeys(limits, condition, state):
    forced = {gene: on for gene, on in state.items() if on != limits["conditions"][condition][gene]}
    return (
        len(forced) <= limits["max_forced"]
        and not any(
            gene in limits["unforceable"] + limits["only_off" if on else "only_on"]
            for gene, on in forced.items()
        )
        and not any(a in forced and b in forced for a, b in limits["forbidden_pairs"])
    )


@pytest.mark.parametrize("seed", range(60))
def test_reachable_cells_are_those_of_the_feasible_states(seed):
    rng, genes = np.random.default_rng(seed), list("ABCDEF")
    limits = random_limits(genes, rng)
    feasible = [
        np.r_[state == 0, state == 1]
        for state in all_states(6)
        if any(
            obeys(limits, name, dict(zip(genes, state, strict=True)))
            for name in limits["conditions"]
        )
    ]
    contexts = np.full((12, 3), -1)
    for context, length in zip(contexts, itertools.cycle(range(4))):
        context[:length] = rng.permutation(6)[:length] + 6 * rng.integers(0, 2, length)
    expected = [
        np.any([holds & holds[context[context >= 0]].all() for holds in feasible], axis=0)
        for context in contexts
    ]
    assert (Limits.of(Design(genes=genes, **limits)).reachable(contexts) == expected).all()


@pytest.mark.parametrize("seed", range(16))
def test_no_request_breaks_a_limit_and_the_campaign_ends(tmp_path, seed):
    network = random_network(9, seed=seed)
    limits = random_limits(network.genes, np.random.default_rng(seed))
    extras = [{}, {"noise": "estimate"}, {"protocol": "paper"}, {"controls": 1, "replicates": 2}][
        seed % 4
    ]
    with Campaign.create(tmp_path, network.genes, **limits, **extras) as campaign:
        while queries := campaign.ask():
            for query in queries:
                assert obeys(limits, query.condition, query.before)
                assert query.before == limits["conditions"][query.condition] | query.forced
            campaign.tell(answers(network, queries))
        report = campaign.status()
    assert report.stop_reason in ("blocked", "all certified")
    assert seed % 4 == 2 or not compare(report, network).wrong_certificates
    assert all(
        gene.blocked and gene.note for gene in report.genes.values() if gene.status != "certified"
    )


@pytest.mark.parametrize(
    ("limits", "remedy"),
    [
        ({"max_forced": 2}, "To complete its truth table, the lab must allow max_forced = 3."),
        ({"only_off": ["B"]}, "To complete its truth table, the lab must allow forcing B on."),
        (
            {"forbidden_pairs": [["A", "C"]]},
            "To complete its truth table, the lab must allow forcing A with C.",
        ),
    ],
)
def test_a_blocked_gene_names_the_least_that_would_unblock_it(tmp_path, limits, remedy):
    network = parse_bnet("A, A\nB, B\nC, C\nD, D\nY, A & !B & !C")
    conditions = {"rest": dict.fromkeys(network.genes, False)}
    prior = {"Y": {"rule": "A & !B & !C"}}
    with simulated(tmp_path, network, conditions=conditions, prior=prior, **limits) as campaign:
        gene = campaign.run().genes["Y"]
        assert (gene.status, gene.blocked, campaign.ask()) == ("open", True, [])
        assert gene.note.startswith(remedy)
        campaign.configure(max_forced=None, only_off=[], forbidden_pairs=[])
        assert campaign.run().stop_reason == "all certified"


def test_states_too_narrow_to_audit_leave_a_gene_unique(tmp_path, small):
    conditions = {"rest": dict.fromkeys(small.genes, False)}
    with simulated(tmp_path, small, conditions=conditions, max_forced=1) as campaign:
        gene = campaign.run().genes["F"]
    assert (gene.status, gene.rule, gene.blocked) == ("unique", "D", True)
    assert "For a certificate, the lab must allow max_forced" in gene.note


def test_the_sheet_says_what_to_do_and_an_edit_is_recorded(tmp_path, small):
    conditions = {"Serum": dict.fromkeys(small.genes, True)}
    with Campaign.create(
        tmp_path / "c", small.genes, conditions=conditions, max_forced=1
    ) as campaign:
        campaign.ask(out=tmp_path / "sheet.csv")
        rows = {row["do"]: row for row in filled(small, read_rows(tmp_path / "sheet.csv"))}
        assert set(rows) == {
            "condition Serum",
            *(f"condition Serum, force {gene} off" for gene in small.genes),
        }
        row = rows["condition Serum, force A off"]
        with pytest.raises(InputError, match="cannot follow"):
            campaign.tell(write_rows(tmp_path / "r.csv", [row | {"do": "forgot A"}]))
        campaign.tell(
            write_rows(tmp_path / "r.csv", [row | {"do": "Condition serum, force B OFF"}])
        )
        assert campaign.journal.current().observations[row["id"]].before == "101111"


@pytest.mark.parametrize(
    ("limits", "complaint"),
    [
        ({"max_forced": 2}, "need `conditions`"),
        ({"conditions": {"x": {"A": True}}}, "lacks 'B'"),
        ({"conditions": {"x": {"A": True, "B": False}}, "only_on": ["Z"]}, "'Z'"),
    ],
)
def test_limits_that_make_no_sense_are_refused(tmp_path, limits, complaint):
    with pytest.raises(InputError, match=complaint):
        Campaign.create(tmp_path, ["A", "B"], **limits)


def test_rules_that_no_feasible_state_tells_apart_do_not_keep_it_asking(shared):
    case = shared / "models/026-budding-yeast-cell-cycle-2009.bnet", 0
    run, _ = limited_campaign(case, max_forced=1, budget=900)
    assert run.report.stop_reason == "blocked"
