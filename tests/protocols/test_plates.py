from collections import Counter

from ableloop.agent import Campaign
from ableloop.logic import random_network
from tests.helpers import answers

NETWORK = random_network(12, seed=0)


def test_wells_avoid_the_edge_and_every_plate_has_its_controls(tmp_path):
    settings = {"first_round": 50, "replicates": 2, "controls": 3, "skip_edge": True}
    with Campaign.create(tmp_path, NETWORK.genes, **settings) as campaign:
        queries = campaign.ask()
    assert Counter(query.plate for query in queries) == {"P1": 60, "P2": 46}
    assert len({(query.plate, query.well) for query in queries}) == len(queries)
    assert all(query.well[0] in "BCDEFG" and 2 <= int(query.well[1:]) <= 11 for query in queries)
    controls = [query for query in queries if query.role == "control"]
    assert Counter(query.plate for query in controls) == {"P1": 3, "P2": 3}
    assert len({str(query.before) for query in controls}) == 1
    states = [str(query.before) for query in queries if query.role != "control"]
    assert set(Counter(states).values()) == {2}
    assert states[::2] != states[1::2], "replicates are shuffled apart"


def test_a_large_plate(tmp_path):
    with Campaign.create(tmp_path, NETWORK.genes, first_round=385, plate_wells=384) as campaign:
        *_, last, spill = campaign.ask()
    assert (last.plate, last.well, spill.plate) == ("P1", "P24", "P2")


def test_a_small_round_is_spread_over_the_plate(tmp_path):
    with Campaign.create(tmp_path, NETWORK.genes) as campaign:
        wells = [query.well for query in campaign.ask()]
    assert Counter(well[0] for well in wells) == dict.fromkeys("ABCDEFGH", 2)
    assert len({well[1:] for well in wells}) > 6


def test_controls_and_replicates_count_in_the_round_and_the_budget(tmp_path):
    settings = {"replicates": 2, "controls": 2, "round_size": 10, "budget": 37}
    with Campaign.create(tmp_path, NETWORK.genes, **settings) as campaign:
        sizes = []
        while queries := campaign.ask():
            sizes.append(len(queries))
            campaign.tell(answers(NETWORK, queries))
        assert sizes == [10, 10, 10, 6]
        assert campaign.status().stop_reason == "budget exhausted"


def test_an_issued_plate_never_changes(tmp_path):
    with Campaign.create(tmp_path, NETWORK.genes) as campaign:
        first = campaign.ask()
        campaign.tell(answers(NETWORK, first[:8]))
        assert campaign.ask() == first[8:]
        both = campaign.ask(now=True)
    assert both[:8] == first[8:]
    assert {query.plate for query in both[8:]} == {"P2"}
    assert len({str(query.before) for query in both}) == len(both), (
        "pending work is not asked again"
    )


def test_a_failed_well_is_retried_twice_and_an_infeasible_one_never(tmp_path, small):
    with Campaign.create(tmp_path, small.genes) as campaign:
        flaky, lethal = campaign.ask()[:2]
        asked = []
        while queries := campaign.ask():
            asked += queries
            failed = {query.id: "failed" for query in queries if query.id.startswith(flaky.id)}
            campaign.tell(answers(small, queries) | failed | {lethal.id: "infeasible"})
    attempts = [query for query in asked if query.id.startswith(flaky.id)]
    assert [query.id for query in attempts] == ["Q0001", "Q0001-2", "Q0001-3"]
    assert all(query.before == flaky.before for query in attempts)
    assert [query for query in asked if query.before == lethal.before] == [lethal]
