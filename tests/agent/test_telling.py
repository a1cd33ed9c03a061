import numpy as np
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


@pytest.fixture
def rows(campaign, small, tmp_path):
    campaign.ask(out=tmp_path / "sheet.csv")
    return filled(small, read_rows(tmp_path / "sheet.csv"))


@pytest.fixture
def tell(campaign, tmp_path):
    return lambda rows, **terms: campaign.tell(write_rows(tmp_path / "results.csv", rows), **terms)


def stored(campaign, row):
    return campaign.journal.current().observations[row["id"]]


def state(row, part):
    return "".join(value or "?" for key, value in row.items() if key.startswith(part))


def flipped(row, column):
    return row | {column: str(1 - int(row[column]))}


def actions(receipt):
    return [row.action for row in receipt.rows]


def test_results_join_by_id_and_need_no_other_column(campaign, rows, tell):
    bare = [
        {k: v for k, v in row.items() if k.startswith("after")} | {"id": row["id"].lower()}
        for row in rows
    ]
    tell(bare[::-1])
    for row in rows:
        assert (stored(campaign, row).before, stored(campaign, row).after) == (
            state(row, "before"),
            state(row, "after"),
        )


def test_blanks_are_unknown_and_can_be_filled_in_later(campaign, rows, tell):
    untouched = {key: "" if key.startswith("after") else value for key, value in rows[1].items()}
    assert actions(tell([rows[0] | {"after:B": ""}, untouched])) == ["recorded", "skipped"]
    assert stored(campaign, rows[0]).after[1] == "?"
    assert campaign.status().pending == len(rows) - 1
    assert actions(tell([rows[0] | {"after:A": ""}])) == ["completed"]
    assert stored(campaign, rows[0]).after == state(rows[0], "after")


def test_the_same_file_twice_changes_nothing(campaign, rows, tell):
    sheet = [*rows[1:], rows[0] | {"outcome": "Failed"}, rows[1]]
    tell(sheet)
    campaign.retract(rows[2]["id"], "a test")
    head = campaign.journal.head
    assert set(actions(tell(sheet))) == {"skipped"}
    assert campaign.journal.head == head


def test_a_different_value_is_an_explicit_correction(campaign, rows, tell):
    tell(rows)
    changed = flipped(rows[0], "after:A")
    with pytest.raises(InputError, match=r"line 2: Q0001 is already recorded.*--correct"):
        tell([changed])
    assert actions(tell([changed], correct="misread", by="me")) == ["corrected"]
    assert stored(campaign, changed).after == state(changed, "after")
    assert actions(tell([rows[0] | {"correction": "misread again"}])) == ["corrected"]
    first, second = (change for change in campaign.history() if change.kind == "corrected")
    assert (first.text, second.evidence) == ("by me: misread", ("Q0001",))


def test_a_dry_run_lists_every_problem_and_a_bad_file_changes_nothing(
    campaign, rows, tell, tmp_path
):
    head = campaign.journal.head
    assert actions(tell(rows, dry_run=True)) == ["recorded"] * len(rows)
    bad = [
        rows[0],
        flipped(rows[0], "after:A"),
        rows[1] | {"id": "Q9999"},
        rows[2] | {"id": "typo"},
    ]
    bad += [row | {"after:C": "high"} for row in rows[3:]]
    with pytest.raises(InputError, match="more problems"):
        tell(bad)
    listing = cli("tell", campaign.path, tmp_path / "results.csv", "--dry-run", ok=False).stdout
    assert listing.count("Problem: line") == len(bad) - 1
    assert campaign.verify().head == head.hash


def test_what_the_lab_really_set_is_recorded_with_its_notes(campaign, rows, tell):
    edited = flipped(rows[0], "before:F") | {"why": "a whim", "Remark": "swapped"}
    assert tell([edited]).rows[0].reason == "set differently than asked"
    assert stored(campaign, edited).before == state(edited, "before")
    notes = [
        e.event.notes for _, e in campaign.past().entries if e.event.type == "results_recorded"
    ]
    assert notes == [{"Q0001": {"why": "a whim", "Remark": "swapped"}}]


def test_another_campaigns_sheet_is_refused(rows, tmp_path, small):
    with Campaign.create(tmp_path / "other", small.genes) as other:
        other.ask()
        with pytest.raises(InputError, match="is for campaign"):
            other.tell(write_rows(tmp_path / "results.csv", rows))


def test_a_warm_start_is_imported_once_and_saves_experiments(campaign, small, tmp_path):
    states = np.r_[all_states(6), all_states(6)[:2]]
    table = write_table(tmp_path / "old.csv", small.genes, states, small.step(states))
    assert actions(campaign.tell(table)) == ["imported"] * 66
    assert actions(campaign.tell(table)) == ["skipped"] * 66
    assert campaign.status().counts() == {"unique": 6}, "old data confirms nothing"
    report = finish(campaign, small)
    assert report.stop_reason == "all certified"
    assert report.observations <= 66 + 12


def test_extra_rows_among_answers_need_saying_so(rows, tell):
    with pytest.raises(InputError, match="--import"):
        tell([rows[0], rows[1] | {"id": ""}])
    assert actions(tell([rows[0], rows[1] | {"id": ""}], imports=True)) == ["recorded", "imported"]


@pytest.mark.parametrize("reading", [{"A": 2}, {"A": "1"}, {"A": [1]}, {"Z": True}, "lost", [True]])
def test_a_bad_reading_from_python_changes_nothing(campaign, small, reading):
    queries = campaign.ask()
    with pytest.raises(InputError, match="Q0002"):
        campaign.tell(answers(small, queries) | {"Q0002": reading})
    assert campaign.ask() == queries


def test_ask_never_overwrites_unrecorded_results(campaign, rows, tmp_path):
    sheet = write_rows(tmp_path / "sheet.csv", rows)
    with pytest.raises(InputError, match="`tell` it first"):
        campaign.ask(out=sheet)
    campaign.tell(sheet)
    assert [query.id for query in campaign.ask(out=sheet)] == [
        row["id"] for row in read_rows(sheet)
    ]


def test_a_retraction_revokes_reopens_and_is_on_record(campaign, small, clock):
    finish(campaign, small)
    witness = campaign.certificates()["D"].witnesses[0]
    assert "D" in campaign.retract([witness], "contaminated", by="me").revoked
    assert campaign.status().genes["D"].status != "certified"
    assert not campaign.status().finished
    retraction, revocation = (
        c for c in campaign.history("D") if c.kind in ("retracted", "revoked")
    )
    assert (retraction.text, revocation.evidence) == ("by me: contaminated", (witness,))
    assert finish(campaign, small).stop_reason == "all certified"
    assert witness not in campaign.certificates()["D"].witnesses
    assert campaign.verify().ok


def test_retracting_a_plate_covers_its_late_wells_too(campaign, rows, tell):
    tell(rows[:5])
    with pytest.raises(InputError, match="'P9' is not"):
        campaign.retract(["P1", "P9"], "dropped")
    assert len(campaign.retract("P1", "dropped").rows) == len(rows)
    assert set(actions(tell(rows))) == {"skipped"}
    report = campaign.status()
    assert (report.observations, report.pending, report.genes["A"].rule) == (0, 0, None)
    assert campaign.ask()


@pytest.mark.parametrize("mark", ["?", "NA"])
def test_an_unknown_over_a_value_needs_a_reason(campaign, rows, tell, mark):
    tell(rows[:1])
    doubted = rows[0] | {"after:A": mark, "after:B": ""}
    assert "after:A kept" in tell([doubted]).rows[0].reason
    assert stored(campaign, doubted).after == state(rows[0], "after")
    assert actions(tell([doubted], correct="a bubble")) == ["corrected"]
    assert stored(campaign, doubted).after == "?" + state(rows[0], "after")[1:]
