import pytest

from ableloop.agent import Campaign, simulated
from ableloop.agent.folder import stored_settings
from ableloop.logic import InputError, Query
from ableloop.logic.records.reagents import Shelf
from tests.helpers import answers, cli


def reagents_for(genes, **more):
    """Row A of the source plate holds what turns genes off, and row B what turns them on."""
    return {
        gene: {
            way: {"name": f"{gene}-{way}", "plate": "S1", "well": f"{row}{at}", "nanolitres": 50}
            | more
            for way, row in (("off", "A"), ("on", "B"))
        }
        for at, gene in enumerate(genes, 1)
    }


def names(shelf, query):
    return [dose.reagent.name for dose in shelf.contents(query)]


def test_a_well_gets_what_is_forced_and_its_inputs():
    reagents, before = reagents_for("ABC"), {"A": False, "B": True, "C": False}
    limited = Query("Q1", before, condition="rest", forced={"B": True})
    plain = Shelf.of({"reagents": reagents})
    assert names(plain, Query("Q1", before)) == ["A-off", "B-on", "C-off"]
    assert names(plain, limited) == ["B-on"]
    del reagents["A"]["off"]
    free = Shelf.of({"reagents": reagents, "inputs": ["A", "C"]})
    free.check_listed([limited])
    assert names(free, limited) == ["C-off", "B-on"]
    assert names(free, Query("Q2", before | {"A": True}, condition="rest")) == ["A-on", "C-off"]


def test_a_reagent_that_sets_two_genes_is_given_once():
    drug = reagents_for(["MEK"])["MEK"]
    shelf = Shelf.of({"reagents": {"MEK1": drug, "MEK2": drug}})
    (dose,) = shelf.contents(Query("Q1", {"MEK1": False, "MEK2": False}))
    assert dose.sets == {"MEK1": False, "MEK2": False}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"reagents": reagents_for("Z")}, "'Z', which is not one of the genes"),
        ({"reagents": reagents_for("A", well="Q1")}, "from A01 to P24"),
        ({"reagents": reagents_for("A", well="A1")}, "share a well"),
        ({"reagents": reagents_for("A", nanolitres=None)}, "plate, well and nanolitres together"),
        ({"reagents": reagents_for("A", nanolitres=float("nan"))}, "nanolitres"),
        ({"reagents": reagents_for("A", name="two\nlines")}, "one line of plain text"),
        ({"reagents": reagents_for("A"), "opentrons": {"sources": {"S9": "x"}}}, "'S9'"),
        ({"max_cost": 5}, "max_cost needs"),
    ],
)
def test_bad_settings_start_nothing(tmp_path, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        Campaign.create(tmp_path / "c", ["A"], **settings)
    assert not (tmp_path / "c").exists()


def test_reagents_can_be_appended_as_a_table_and_are_written_a_line_each(tmp_path):
    cli("init", tmp_path, "--genes", "MEK")
    path, entry = tmp_path / "campaign.toml", 'name = "trametinib", plate = "S1", well = "A01"'
    table = f"[reagents]\nMEK = {{ off = {{ {entry}, nanolitres = 50 }} }}\n"
    path.write_text(path.read_text() + table)
    assert "No reagent sets MEK on" in cli("ask", tmp_path, "--json", ok=False).stderr
    with Campaign.open(tmp_path) as campaign:
        campaign.configure(budget=9)
        assert f"reagents.MEK.off = {{{entry}, nanolitres = 50.0}}\n" in path.read_text()
        assert stored_settings(tmp_path).reagents == campaign.settings.reagents


def test_the_agent_issues_no_plate_that_lacks_a_reagent_or_overflows(tmp_path, small):
    with simulated(tmp_path, small, reagents=reagents_for("ABCDE")) as campaign:
        with pytest.raises(InputError, match=r"No reagent sets F o\w+, F o"):
            campaign.run()
        campaign.configure(reagents=reagents_for("ABCDEF"), well_capacity=299)
        with pytest.raises(InputError, match="would get 300 nL, but has room for 299"):
            campaign.ask()
        assert campaign.status().rounds == 0


def test_stock_counts_earlier_rounds_at_their_own_volumes(tmp_path, small):
    with Campaign.create(tmp_path, small.genes, reagents=reagents_for(small.genes)) as campaign:
        campaign.tell(answers(small, first := campaign.ask()))
        used = 50 * sum(query.before["A"] for query in first)
        reagents = reagents_for(small.genes, nanolitres=10)
        reagents["A"]["on"]["stock"] = used + 9
        campaign.configure(reagents=reagents)
        head = campaign.head
        with pytest.raises(InputError, match=r"too little A-on \(S1:B01\)"):
            campaign.ask()
        assert campaign.head == head
        reagents["A"]["on"]["stock"] = 10_000
        campaign.configure(reagents=reagents)
        used += 10 * sum(query.before["A"] for query in campaign.ask())
        assert campaign.spending().nanolitres["A-on (S1:B01)"] == used


@pytest.mark.parametrize("most", [0, 30, 70])
def test_money_runs_out_with_whole_replicates_and_controls(tmp_path, small, most):
    reagents = reagents_for(small.genes)
    reagents["A"]["on"]["price"] = 2
    prices = {"reagents": reagents, "well_price": 0.5, "plate_price": 7, "max_cost": most}
    with simulated(tmp_path, small, replicates=2, controls=1, **prices) as campaign:
        assert campaign.run().stop_reason == "budget exhausted"
        wells = list(campaign.journal.current().requests.values())
        plates, roles = len({well.plate for well in wells}), [well.role for well in wells]
        cost = 7 * plates + sum(0.5 + 2 * int(well.before[0]) for well in wells)
        assert most - (7 + 3 * 2.5) < campaign.spending().cost == cost <= most
        assert roles.count("experiment") == roles.count("replicate")
        assert roles.count("control") == plates
        campaign.configure(max_cost=10_000)
        assert campaign.run().stop_reason == "all certified"
        assert campaign.verify().ok


def test_an_endpoint_campaign_spends_to_the_last_cent(tmp_path, small):
    with Campaign.create(
        tmp_path, small.genes, kind="endpoint", well_price=0.1, max_cost=0.3
    ) as campaign:
        queries = campaign.ask()
        assert len(queries) == 3
        campaign.tell({query.id: "failed" for query in queries})
        assert campaign.ask() == []
        assert campaign.status().stop_reason == "budget exhausted"
