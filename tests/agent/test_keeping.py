"""Nothing that a user entered is lost, overwritten or given to the wrong well."""

import shutil

import openpyxl
import pytest

from ableloop.agent import Campaign
from ableloop.logic import InputError
from tests.helpers import ROOT, answers, cli, filled, finish, read_rows, write_rows


@pytest.fixture
def campaign(tmp_path, small):
    with Campaign.create(tmp_path / "hela/lab", small.genes) as campaign:
        yield campaign


@pytest.fixture
def sheet(campaign, tmp_path):
    campaign.ask(out=tmp_path / "sheet.csv")
    return tmp_path / "sheet.csv"


def after(campaign, name):
    return campaign.journal.current().observations[name].after


def test_a_twin_campaign_refuses_the_sheet(sheet, small, tmp_path):
    with Campaign.create(tmp_path / "hek/lab", small.genes) as twin:
        twin.ask()
        with pytest.raises(InputError, match="is for campaign"):
            twin.tell(write_rows(sheet, filled(small, read_rows(sheet))))


def test_the_short_tags_of_stored_campaigns_still_count(campaign, sheet, tmp_path):
    old = shutil.copytree(ROOT / "tests/store/frozen/steps-1", tmp_path / "old")
    with Campaign.open(old) as stored:
        stored.retract(list(stored.journal.current().observations), "to carry on")
        stored.ask(out=tmp_path / "old.csv")
        row = read_rows(tmp_path / "old.csv")[0] | {"after:A": 1}
        assert len(row["campaign"]) == len("C-123ABC")
        assert stored.tell(write_rows(sheet, [row])).rows[0].action == "recorded"
    with pytest.raises(InputError, match="is for campaign"):
        campaign.tell(write_rows(sheet, [row | {"id": "Q0001"}]))


def test_a_well_that_is_not_its_ids_is_refused(campaign, sheet, small):
    rows = filled(small, read_rows(sheet))
    own, other = rows[1]["well"], rows[2]["well"]
    rows[1]["well"], rows[2]["well"] = other, own
    refusal = cli("tell", campaign.path, write_rows(sheet, rows), ok=False)
    assert f"line 3: Q0002 is in plate P1, well {own}, but its well is '{other}'" in refusal.stderr
    assert "line 2:" not in refusal.stderr


def test_a_place_may_be_spelled_in_any_usual_way(campaign, sheet):
    query = next(query for query in campaign.pending() if query.well[1] == "0")
    row, own = {"id": query.id, "after:A": 1}, query.well
    short, long, reversed_digits = own.replace("0", ""), own.replace("0", "00"), f"{own[::2]}0"
    for plate, well in ("P1", short), ("1", own.lower()), ("Plate 01", f"P1:{long}"), ("", ""):
        write_rows(sheet, [row | {"Plate": plate, "WELL": well}])
        assert campaign.tell(sheet, dry_run=True).problems == []
    for plate, well in ("P2", own), ("P1", reversed_digits), ("P11", ""), ("", f"P2:{own}"):
        write_rows(sheet, [row | {"Plate": plate, "WELL": well}])
        assert f"is in plate P1, well {own}" in campaign.tell(sheet, dry_run=True).problems[0]


def test_an_infeasible_state_leaves_and_returns_with_its_replicates(tmp_path, small):
    with Campaign.create(tmp_path, small.genes, replicates=3) as campaign:
        queries = campaign.ask()
        first, read, other = (q for q in queries if q.before == queries[0].before)
        campaign.tell({first.id: "infeasible"} | answers(small, [read]))
        assert campaign.withdrawn() == {first.id: "infeasible", other.id: "infeasible"}
        assert first.before not in [query.before for query in campaign.pending()]
        campaign.reinstate(other.id, "the reagent came")
        assert (campaign.withdrawn(), len(campaign.pending())) == ({}, len(queries) - 1)


def test_a_correction_names_every_change_and_can_erase_a_value(campaign, sheet):
    row = {"id": "Q0001", "after:A": 1, "after:B": 1, "after:C": 1, "after:D": 1}
    campaign.tell(write_rows(sheet, [row]))
    mended = row | {"after:A": 0, "after:B": 0, "unknown": "C"}
    assert campaign.tell(write_rows(sheet, [mended]), correct="misread").rows[0].reason == (
        "after:A was 1 but is now 0; after:B was 1 but is now 0; after:C was 1 but is now unknown"
    )
    again = campaign.tell(sheet)
    assert again.rows[0].action == "skipped"
    assert "unknown" not in "".join(again.lines())
    with pytest.raises(InputError, match="after:C was corrected to unknown"):
        campaign.tell({"Q0001": {"C": True}})
    blank = campaign.tell(write_rows(sheet, [mended | {"after:D": "", "unknown": ""}]), correct="x")
    assert "a blank leaves the recorded value" in blank.rows[0].reason
    campaign.tell({"Q0001": {"A": None}})
    assert after(campaign, "Q0001") == "0011??"
    campaign.tell({"Q0001": {"A": None}}, correct="a bubble")
    assert after(campaign, "Q0001") == "?011??"
    assert campaign.verify().problems == []


@pytest.mark.parametrize(
    "edit", [{"Remark": "lot 7"}, {"before:A": ""}, {"why": "mine"}, {"id": "my own"}]
)
def test_ask_keeps_the_edits_of_a_sheet_without_read_outs(campaign, sheet, edit):
    assert campaign.ask(out=sheet)
    rows = read_rows(sheet)
    content = write_rows(sheet, [*rows[:-1], rows[-1] | edit]).read_bytes()
    with pytest.raises(InputError, match="another name"):
        campaign.ask(out=sheet)
    assert sheet.read_bytes() == content


def test_ask_replaces_only_the_notes_that_were_told(campaign, sheet, small):
    rows = [row | {"Remark": "lot 7"} for row in filled(small, read_rows(sheet))]
    campaign.tell(write_rows(sheet, rows))
    with pytest.raises(InputError, match="line 2 has notes"):
        campaign.ask(out=write_rows(sheet, [rows[0] | {"Remark": "lot 8, in fact"}]))
    assert campaign.ask(out=write_rows(sheet, rows))[0].id == read_rows(sheet)[0]["id"] == "Q0017"


def test_ask_keeps_a_workbook_with_a_second_sheet(campaign, tmp_path):
    path = tmp_path / "sheet.xlsx"
    assert campaign.ask(out=path) == campaign.ask(out=path)
    book = openpyxl.load_workbook(path)
    book.create_sheet("reagents")["A1"] = "lot 7"
    book.save(path)
    with pytest.raises(InputError, match=r"reagents.* would be lost"):
        campaign.ask(out=path)


def test_a_round_is_shown_without_what_was_done_to_it_later(campaign, small):
    campaign.tell(answers(small, campaign.ask()))
    first = campaign.status()
    campaign.tell({"Q0001": {"A": None}}, correct="a bubble")
    campaign.retract("Q0002", "doubted")
    last = finish(campaign, small)
    campaign.retract("P1", "doubted")
    assert campaign.status("round:1") == first
    assert campaign.status(f"round:{last.rounds}") == last
