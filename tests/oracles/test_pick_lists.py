import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from ableloop.agent import Campaign
from ableloop.logic import InputError
from tests.agent.test_reagents import reagents_for
from tests.helpers import ROOT, cli, read_rows

OPENTRONS = ROOT / ".venv/opentrons/bin/python"
AWKWARD = 'S"1\', {x} $plate \\ β"""); raise SystemExit #'


def start(folder, genes, reagents, **settings):
    Campaign.create(folder, list(genes), reagents=reagents, **settings).close()
    return folder


def sheet_of(folder):
    cli("ask", folder, "--out", folder / "sheet.csv")
    return read_rows(folder / "sheet.csv")


def expected(folder, reagents, prefix="before"):
    """From the sheet: each well's sources and volumes."""
    wells = {}
    for row in sheet_of(folder):
        cells = {gene: row[f"{prefix}:{gene}"] for gene in reagents}
        doses = [reagents[gene]["on" if x == "1" else "off"] for gene, x in cells.items() if x]
        if doses:
            wells[place(row["plate"], row["well"])] = sorted(
                (*place(dose["plate"], dose["well"]), dose["nanolitres"]) for dose in doses
            )
    return wells


def place(plate, well):
    return plate, well[0], int(well[1:])


@pytest.mark.parametrize(("kind", "prefix"), [("step", "before"), ("endpoint", "hold")])
def test_an_echo_list_fills_the_wells_as_the_sheet_says(tmp_path, kind, prefix):
    reagents = reagents_for("ABCD", plate=AWKWARD, nanolitres=12.5)
    folder = start(tmp_path / "c", "ABCD", reagents, kind=kind)
    for _ in range(2):
        cli("ask", folder, "--pick-list", "echo", "--out", tmp_path / "echo.csv")
    wells = defaultdict(list)
    for row in read_rows(tmp_path / "echo.csv"):
        source = place(row["Source Plate Name"], row["Source Well"])
        target = place(row["Destination Plate Name"], row["Destination Well"])
        wells[target].append((*source, float(row["Transfer Volume"])))
    assert {well: sorted(got) for well, got in wells.items()} == expected(folder, reagents, prefix)


def test_a_list_of_guides_has_each_experiments_combination(tmp_path):
    reagents = {gene: {"off": {"name": gene, "guide": f"sg{gene}"}} for gene in "AB"}
    reagents["C"] = {"off": {"name": "=drug"}}
    folder = start(tmp_path / "c", "ABC", reagents, kind="endpoint", only_off=list("ABC"))
    cli("ask", folder, "--pick-list", "guides", "--out", tmp_path / "guides.csv")
    rows = read_rows(tmp_path / "guides.csv")
    for row, asked in zip(rows, sheet_of(folder), strict=True):
        guides = [row[column] for column in row if column.startswith("guide") and row[column]]
        assert guides == [f"sg{gene}" for gene in "AB" if asked[f"hold:{gene}"]]
        assert (row["id"], row["with"]) == (asked["id"], "add =drug" * bool(asked["hold:C"]))
    assert any(row["guide 2"] for row in rows)


@pytest.mark.skipif(not OPENTRONS.exists(), reason="`make test` installs Opentrons' simulator")
def test_opentrons_simulator_fills_the_wells_as_the_sheet_says(tmp_path):
    """The OT-2's deck is full: it has one rack of small tips, which run out, and two plates."""
    crowded = reagents_for("ABCD", nanolitres=1500, name=AWKWARD)
    for at, dose in enumerate(dose for pair in crowded.values() for dose in pair.values()):
        dose["plate"] = f"{AWKWARD}{at}"
    crowded["A"]["on"]["nanolitres"] = 25_000
    flex = reagents_for("AB", nanolitres=2000)
    flex["A"]["on"] |= {"nanolitres": 60_000, "plate": "S2"}
    flex["B"]["on"]["well"] = "P24"
    folders = {
        start(tmp_path / "ot2", "ABCD", crowded, first_round=14): crowded,
        start(tmp_path / "flex", "AB", flex, plate_wells=384, opentrons={"robot": "Flex"}): flex,
    }
    with Campaign.open(tmp_path / "ot2") as campaign:
        campaign.ask()
        campaign.configure(replicates=8, round_size=16)
        campaign.ask(now=True)
    for folder in folders:
        cli("ask", folder, "--pick-list", "opentrons", "--out", folder / "protocol.py")
    runs = simulated_by_opentrons(tmp_path, [folder / "protocol.py" for folder in folders])
    for (folder, reagents), steps in zip(folders.items(), runs, strict=True):
        assert dispensed(steps) == expected(folder, reagents)
    verbs = [verb for verb, *_ in runs[0]]
    assert (verbs.count("Pausing"), verbs.count("Moving")) == (1, 2)


def simulated_by_opentrons(home, protocols):
    command = [OPENTRONS, "-I", Path(__file__).with_name("opentrons_run.py"), *protocols]
    environment = os.environ | {"OT_API_CONFIG_DIR": str(home)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def dispensed(steps):
    """Each well's sources and volumes. A tip that is used twice has nothing to give."""
    wells, tip = defaultdict(list), None
    for verb, plate, well, microlitres in steps:
        if verb == "Picking":
            tip = []
        elif verb == "Aspirating":
            tip += place(plate, well)
        elif verb == "Dispensing":
            wells[place(plate, well)].append((*tip, microlitres * 1000))
            tip = None
    return {well: sorted(doses) for well, doses in wells.items()}


SCATTERED = {gene: reagents_for(gene, plate=gene, nanolitres=1000)[gene] for gene in "ABCDEFGHIJ"}


@pytest.mark.parametrize(
    ("kind", "name", "reagents", "complaint"),
    [
        ("echo", "a.csv", {}, "needs `reagents`"),
        ("echo", "a.py", reagents_for("AB"), "end the name with .csv"),
        ("echo", "none/a.csv", reagents_for("AB"), "no folder"),
        ("echo", "a.csv", reagents_for("AB", nanolitres=51), "drops of 2.5 nL"),
        ("echo", "a.csv", reagents_for("AB", nanolitres=200_000), "room for 360,000"),
        ("echo", "a.csv", reagents_for("AB", plate="=1+1"), "formula"),
        ("echo", "a.csv", {"A": {"on": {"name": "x"}, "off": {"name": "y"}}}, "cannot find"),
        ("guides", "a.csv", reagents_for("AB"), "No reagent has a `guide`"),
        ("guides", "a.csv", reagents_for("AB", guide="@sg"), "formula"),
        ("opentrons", "a.py", reagents_for("AB"), "moves 1,000 to 300,000 nL"),
        ("opentrons", "a.py", reagents_for("A", nanolitres=200_000), "than the 2,000,000 nL"),
        ("opentrons", "a.py", SCATTERED, "10 source plates, but the deck has room for 9"),
    ],
)
def test_a_list_that_cannot_be_run_issues_no_plate(tmp_path, kind, name, reagents, complaint):
    folder = start(tmp_path / "c", reagents or "A", reagents, replicates=12)
    refusal = cli("ask", folder, "--pick-list", kind, "--out", tmp_path / name, ok=False)
    assert complaint in refusal.stderr
    assert not (tmp_path / name).exists()
    with Campaign.open(folder) as campaign:
        assert campaign.status().rounds == 0


def test_a_list_replaces_no_sheet_and_can_leave_out_plates_that_are_done(tmp_path, small, caplog):
    path = tmp_path / "echo.csv"
    with Campaign.create(tmp_path, small.genes, reagents=reagents_for(small.genes)) as campaign:
        campaign.ask(out=tmp_path / "sheet.csv")
        with pytest.raises(InputError, match="would be lost"):
            campaign.export_pick_list(tmp_path / "sheet.csv", "echo")
        campaign.ask(now=True, out=path, pick_list="echo")
        assert "includes P1, from an earlier round" in caplog.text
        campaign.configure(reagents=reagents_for(small.genes, stock=50))
        with pytest.raises(InputError, match="too little"):
            campaign.export_pick_list(path, "echo")
        campaign.configure(reagents=reagents_for(small.genes))
    words = "ask", tmp_path, "--pick-list", "echo", "--out", path, "--plate"
    cli(*words, "p2")
    assert {row["Destination Plate Name"] for row in read_rows(path)} == {"P2"}
    assert "plate 'P9'" in cli(*words, "P9", ok=False).stderr
