import pytest

from ableloop.agent import Campaign
from ableloop.logic import InputError
from tests.helpers import (
    all_states,
    answers,
    cli,
    filled,
    finish,
    read_rows,
    write_rows,
    write_table,
)


@pytest.fixture
def campaign(tmp_path, small):
    with Campaign.create(tmp_path / "c", small.genes) as campaign:
        yield campaign


def test_a_restored_plate_counts_again_and_is_on_record(campaign, small):
    first, second, *_ = campaign.ask()
    report = finish(campaign, small)
    seen = campaign.journal.current().observations
    campaign.retract("P1", "doubted")
    words = "restore", campaign.path, "p1", "--reason", "it was fine", "--by", "me"
    preview = cli(*words, "--dry-run").stdout
    assert f"Restored: Q0001 P1:{first.well}, Q0002 P1:{second.well}" in preview
    assert campaign.status().observations == report.observations - 16
    cli(*words)
    assert campaign.journal.current().observations == seen
    (line,) = (change for change in campaign.history("A") if change.kind == "restored")
    assert (line.text, len(line.evidence)) == ("by me: it was fine", 16)
    assert "nothing to restore" in cli(*words, ok=False).stderr
    assert finish(campaign, small).stop_reason == "all certified"
    assert campaign.verify().problems == []


def test_a_files_name_stands_for_its_results(campaign, small, tmp_path):
    campaign.tell(answers(small, campaign.ask()))
    asked, states = set(campaign.journal.current().observations), all_states(len(small.genes))[:5]
    campaign.tell(write_table(tmp_path / "old.csv", small.genes, states, small.step(states)))
    cli("retract", campaign.path, "old.csv", "--reason", "another cell line")
    assert campaign.journal.current().observations.keys() == asked
    assert [row.action for row in campaign.reinstate("old.csv", "a slip").rows] == ["restored"] * 5
    with pytest.raises(InputError, match=r"'other\.csv' is not"):
        campaign.retract("other.csv", "it was never told")


def test_a_closed_well_comes_back_only_by_its_own_name(campaign, small):
    queries = campaign.ask()
    campaign.tell({"Q0001": "failed", "Q0002": "infeasible"})
    campaign.retract("P1", "dropped")
    campaign.reinstate("P1", "not dropped")
    assert {query.id for query in campaign.pending()} == {query.id for query in queries[2:]}
    assert {row.action for row in campaign.reinstate("P1", "again").rows} == {"skipped"}
    well = queries[1].well
    campaign.reinstate(["q0001", f"P1:{well[0]}{int(well[1:])}"], "a slip")
    assert {row.action for row in campaign.tell(answers(small, queries)).rows} == {"recorded"}


@pytest.mark.parametrize("in_the_sheet", [False, True])
def test_a_correction_restores_nothing(campaign, small, tmp_path, in_the_sheet):
    campaign.ask(out=(sheet := tmp_path / "sheet.csv"))
    rows = filled(small, read_rows(sheet))
    campaign.tell(write_rows(sheet, rows))
    campaign.retract(["Q0002", "Q0003"], "bubbles")
    for row in rows[:2]:
        row["after:A"] = 1 - int(row["after:A"])
        row["correction"] = "misread" * in_the_sheet
    receipt = campaign.tell(write_rows(sheet, rows), correct="misread" * (not in_the_sheet))
    assert [row.id for row in receipt.rows if row.action != "skipped"] == ["Q0001"]
    assert campaign.journal.current().retracted == {"Q0002", "Q0003"}


def test_only_what_was_previewed_is_recorded(campaign, small):
    queries = campaign.ask()
    preview = campaign.retract("Q0001", "dropped", dry_run=True)
    campaign.tell(answers(small, queries[:1]))
    with pytest.raises(InputError, match="since the preview"):
        campaign.retract("Q0001", "dropped", previewed=preview)
    assert campaign.status().observations == 1
