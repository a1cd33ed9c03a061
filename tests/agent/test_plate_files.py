"""Files that name wells or samples, joined to the plate that was issued."""

from pathlib import Path

import openpyxl
import pytest

from ableloop.agent import Agent, Campaign
from ableloop.logic import InputError
from ableloop.logic.formats.plates.reading import read_results
from tests.helpers import cli, write_rows

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def campaign(tmp_path):
    options = {"settle_seconds": 0}
    with Campaign.create(tmp_path / "c", list("ABCD"), oracle_options=options) as campaign:
        yield campaign


@pytest.fixture
def queries(campaign):
    return campaign.ask()


@pytest.fixture
def save(tmp_path):
    def save(name, rows):
        path = tmp_path / name
        path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        return path

    return save


def levels(queries, offset=0):
    return {q.well: at + offset + 2.5 for at, q in enumerate(queries)}


def grid(values, title="", empty=""):
    wells = [
        [row, *(values.get(f"{row}{n:02}", empty) for n in range(1, 13))] for row in "ABCDEFGH"
    ]
    return [[title], ["", *range(1, 13)], *wells]


def recorded(campaign, gene):
    state = campaign.journal.current()
    return {
        state.requests[name].well: value
        for name, seen in state.observations.items()
        if (value := ((seen.raw_after or {}) | (seen.bounds_after or {})).get(gene))
    }


def test_a_short_gene_name_in_another_case_heads_its_column(save):
    rows = read_results(save("r.txt", [["well", "tf", "mek"], ["A1", 2.5, 1]]), ["TF", "MEK"]).rows
    assert [(row.after, row.raw_after) for row in rows] == [("~?", {0: 2.5}), ("?1", None)]


def test_three_layouts_name_their_wells():
    def first_wells(name, gene=None):
        rows = read_results(CASES / name, list("ABCD"), gene=gene).rows
        return [(row.spot[:3], row.after, row.raw_after) for row in rows[:2]]

    assert first_wells("by-well.csv")[0] == (("P1", "A01", ""), "1011", None)
    assert first_wells("grid.txt", "A")[1] == (("", "A02", ""), "~???", {0: 2.41})
    assert first_wells("long.txt")[1] == (("", "A01", "Q0001"), "?U??", None)


@pytest.mark.parametrize("column", ["after:B", "B"])
def test_a_table_by_well(campaign, queries, tmp_path, column):
    rows = [{"Well": q.well.replace("0", "", q.well[1] == "0"), column: 1} for q in queries]
    receipt = campaign.tell(write_rows(tmp_path / "t.csv", rows[::-1]))
    assert [row.id for row in receipt.rows if row.action == "recorded"] == [
        query.id for query in queries[::-1]
    ]
    assert {seen.after for seen in campaign.journal.current().observations.values()} == {"?1??"}


def test_a_grid_keeps_bounds_and_names_the_other_wells(campaign, queries, save):
    values = levels(queries) | {queries[0].well: "OVRFLW"}
    path = save("read.txt", grid(values, "Results", empty="blank"))
    with pytest.raises(InputError, match=r"which gene was read.*--gene"):
        campaign.tell(path)
    receipt = campaign.tell(campaign.read(path, gene="C"))
    (others,) = (row.place for row in receipt.rows if "nothing was asked" in row.reason)
    assert len({*others.split(", ")} - values.keys()) == 96 - len(queries)
    assert "The file names no plate, and was taken for P1." in receipt.lines()
    campaign.tell(save("D.txt", grid(levels(queries, 1))))
    with Campaign.open(path.with_name("c")) as reopened:
        assert recorded(reopened, 2) == values | {queries[0].well: "above"}
        assert recorded(reopened, 3) == levels(queries, 1)
        assert reopened.verify().problems == []


def test_two_levels_are_enough(campaign, queries, save):
    values = {query.well: (0.08, 2.41)[at % 2] for at, query in enumerate(queries)}
    campaign.tell(save("A.txt", grid(values)))
    assert recorded(campaign, 0) == values


def test_grids_are_named_by_their_titles_or_sheets(campaign, queries, save, tmp_path):
    campaign.tell(save("t.txt", grid(levels(queries), "B") + grid(levels(queries, 1), "A")))
    book = openpyxl.Workbook()
    book.active.title = "P1 D"
    for row in grid(levels(queries, 2)):
        book.active.append(["", *row])
    book.save(tmp_path / "t.xlsx")
    campaign.tell(tmp_path / "t.xlsx")
    assert [recorded(campaign, gene) for gene in (1, 0, 3)] == [
        levels(queries, n) for n in range(3)
    ]


def test_a_plate_is_never_guessed(campaign, queries, save):
    first = save("A.txt", grid(levels(queries), empty=0.5))
    campaign.tell(first)
    later = campaign.ask(now=True)
    for path in first, save("B.txt", grid(levels(queries, 1))):
        with pytest.raises(InputError, match=r"any of P1, P2. Give --plate"):
            campaign.tell(path)
    assert {row.id for row in campaign.read(first, plate="1").rows} == {q.id for q in queries}
    fresh = grid(levels(later, 100))
    with pytest.raises(InputError, match="a correction must name its plate"):
        campaign.tell(save("A.txt", fresh), correct="misread")
    with pytest.raises(InputError, match="it says plate P1, but"):
        campaign.tell(save("A_plate2.txt", grid(levels(later), "Plate 1")))
    campaign.tell(save("A_plate2.txt", fresh))
    assert not campaign.pending()


def test_another_layout_is_refused(campaign, queries, save):
    wells = [f"{row}{n:02}" for row in "ABCDEFGH" for n in range(1, 13)]
    others = [well for well in wells if well not in levels(queries)]
    with pytest.raises(InputError, match="not those of plate P1"):
        campaign.tell(save("A.txt", grid(dict.fromkeys([queries[0].well, *others], 2.5))))


def test_a_long_table_by_sample_pools_replicates(campaign, queries, save):
    rows = [["Well", "Sample Name", "Target Name", "RQ"], ["H12", "NTC", "A", 9.5]]
    cells = [("A", 2.5), ("A", 3.5), ("A", 90.5), ("B", "OVRFLW"), ("B", 4.5), ("GAPDH", 7.5)]
    rows += [[f"A{n}", f"Q0002_{n}", *cell] for n, cell in enumerate(cells, 1)]
    results = campaign.read(save("t.txt", rows))
    (row,) = results.rows
    assert (row.id, row.after, row.raw_after) == ("Q0002", "~???", {0: 3.5})
    assert [place for place, _ in results.skipped] == ["values of 'GAPDH'", "line 2", "B of Q0002"]


def test_ct_values_are_joined_and_recorded_as_such(campaign, queries, save):
    rows = [["Well Position", "Sample Name", "Target Name", "CT"]]
    path = save("t.txt", rows + [[q.well, q.id, "B", 21.4] for q in queries])
    results = campaign.read(path)
    assert (results.ct, [row.id for row in results.rows]) == ({1}, [q.id for q in queries])
    campaign.tell(path)
    assert {seen.ct for seen in campaign.journal.current().observations.values()} == {(1,)}


def test_a_sample_in_a_strangers_well(campaign, queries, save):
    path = save("t.txt", [["well", "sample", "A"], [queries[1].well, queries[0].id, 1]])
    with pytest.raises(InputError, match="--plate other"):
        campaign.tell(path)
    assert [row.id for row in campaign.read(path, "other").rows] == [queries[0].id]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("well,gene,value|{0},A,0|{0},A,1", "two values for A"),
        ("Well,Well Position,Target Name|1,{0},A", "no header row"),
        ("well,A,B|{0},1", "2 entries, not 3"),
        ("well,A|{0},faint", "A is 'faint'"),
        ("well,A|{0},1|P24,1", "384-well"),
        ("plate,well,A|P7,{0},1", "P7 was never issued"),
        ("id,A|Q0001,1|Q002,0", "Q002 was never issued"),
        ("id,before:A,B|Q0001,1,0", "after:GENE"),
    ],
)
def test_a_doubtful_list_is_refused(campaign, queries, save, text, cause):
    rows = [line.split(",") for line in text.format(queries[0].well).split("|")]
    with pytest.raises(InputError, match=cause):
        campaign.tell(save("t.txt", rows))
    assert campaign.status().observations == 0


def test_the_command_takes_a_plate_and_a_gene(campaign, queries, save, tmp_path):
    cli("tell", tmp_path / "c", save("t.txt", grid(levels(queries))), "--plate=P1", "--gene=B")
    assert recorded(campaign, 1) == levels(queries)


def test_the_inbox_takes_a_plate_gene_by_gene(campaign, queries, save, tmp_path):
    agent = Agent(campaign)
    agent.tick()
    for name in "P1_A.txt", "P1_B.txt", "read.txt":
        save(f"c/inbox/{name}", grid(levels(queries)))
        agent.tick()
    assert recorded(campaign, 0) == recorded(campaign, 1) == levels(queries)
    assert "which gene" in (tmp_path / "c/inbox/refused/read.txt.log").read_text()
