from dataclasses import replace

import pytest

from ableloop.agent import Campaign, simulated
from ableloop.logic import InputError, parse_bnet, write_bnet
from tests.helpers import cli, cli_json, write_rows

BYPASS = parse_bnet("S, S\nA, S\nB, S\nC, A | B\nOut, C")


def test_a_campaign_predicts_from_its_rules_and_keeps_to_its_lab(tmp_path):
    with Campaign.create(tmp_path / "new", genes=BYPASS.genes) as campaign:
        assert campaign.predict({"S": True})["Out"].outcome == "unknown"
    with simulated(tmp_path / "done", BYPASS) as campaign:
        campaign.run()
        out = campaign.predict({"A": True})["Out"]
        assert (out.value, out.agreement, out.certified, out.rests_on) == (1, 1, 1, ("C", "Out"))

        def sets(**limits):
            campaign.configure(conditions={"fed": dict.fromkeys(BYPASS.genes, True)}, **limits)
            return [" ".join(one.hold) for one in campaign.interventions({"Out": False}).sets]

        assert sets() == ["S", "C", "A B"]
        assert sets(only_on=["S"], unforceable=["C"]) == ["A B"]
        assert sets(max_forced=1) == sets(max_forced=2, forbidden_pairs=[["A", "B"]]) == []
        with pytest.raises(InputError, match="beyond the lab's limits"):
            campaign.interventions({"Out": False}, hold={"C": True})
    assert cli_json("predict", tmp_path / "done", "--hold", "C=0")["genes"]["Out"]["value"] is False


def test_the_command_takes_a_model(tmp_path):
    write_bnet(BYPASS, path := tmp_path / "model.bnet")
    genes = cli_json("predict", path, "--hold", "A=0", "--start", "S=?,B=on")["genes"]
    assert (genes["A"]["held"], genes["Out"]["outcome"]) == (True, "either")
    assert "off or on" in cli("predict", path, "--start", "S=?").stdout
    assert "A=0,B=0" in cli("predict", path, "--hold", "S=1", "--goal", "Out=0").stdout
    assert "No feasible" in cli("predict", path, "--goal", "Out=1", "--max-holds", "0").stdout
    for option, text, message in [
        ("--hold", "A", "Write it as"),
        ("--hold", "A=?", "Write it as"),
        ("--hold", "A=0,A=1", "two values"),
        ("--goal", "Ot=1", "Did you mean Out"),
        ("--max-holds", "1", "goes with --goal"),
    ]:
        assert message in cli("predict", path, option, text, ok=False).output


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_exported_observations_read_back_the_same(tmp_path, suffix):
    settings = {"genes": ["A", "=B"], "thresholds": {"=B": 0.5}}
    columns = "id", "kind", "before:A", "before:=B", "hold:A", "after:A", "after:=B"
    rows = [
        ("one", "step", 1, 0, "", 0, "24.1250"),
        ("two", "endpoint", "", 1, 1, "", 1e-05),
        ("three", "step", 0, 1, 0, 1, "on"),
        ("four", "endpoint", 0, "", "", 1, 1),
        ("five", "step", 1, 1, "", 1, "OVRFLW"),
        ("wrong", "step", 0, 0, "", 1, 0),
    ]
    table = write_rows(tmp_path / "in.csv", [dict(zip(columns, r, strict=True)) for r in rows])
    with Campaign.create(tmp_path / "first", **settings) as first:
        first.tell({first.ask()[0].id: {"A": True, "=B": 0.25}})
        first.tell(table)
        first.retract(["wrong"], "a slip")
        for _ in range(2):
            cli("export", first.path, "--observations", "--out", out := tmp_path / f"out{suffix}")
        head, receipt = first.head, first.tell(out)
        assert ([row.action for row in receipt.rows], first.head) == (["skipped"] * 6, head)
        expected = [replace(x, id="") for x in first.journal.current().observations.values()]
    with Campaign.create(tmp_path / "second", **settings) as second:
        asked = second.ask()
        second.tell(out)
        told = second.journal.current().observations
        assert [replace(seen, id="") for seen in told.values()] == expected and len(told) == 6
        assert not told.keys() & {query.id for query in asked}


def test_an_export_fits_to_the_same_rules_and_spares_other_files(tmp_path):
    with simulated(tmp_path / "done", BYPASS) as campaign:
        report = campaign.run()
        campaign.export_observations(out := tmp_path / "out.csv")
        head, receipt = campaign.head, campaign.tell(out)
        assert {row.reason for row in receipt.rows} == {"already recorded"}
        assert (campaign.head, campaign.status()) == (head, report)
        (notes := tmp_path / "notes.csv").write_text("my,notes\n")
        with pytest.raises(InputError, match="has not recorded"):
            campaign.export_observations(notes)
    fitted = cli_json("fit", out)
    assert fitted["observations"] == report.observations
    assert [x["rule"] for x in fitted["genes"].values()] == [x.rule for x in report.genes.values()]
