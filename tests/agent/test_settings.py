import shutil

import pytest

from ableloop.agent import Campaign, simulated
from ableloop.agent.folder import stored_settings
from ableloop.logic import InputError, read_table
from ableloop.oracles import Replay
from tests.helpers import ROOT, all_states, cli, write_table


class Robot:
    def __init__(self, genes, folder, timeout=1, racks=()):
        raise AssertionError("planning does not need the robot")


def append(folder, text):
    with (folder / "campaign.toml").open("a") as file:
        file.write(f"{text}\n")


def test_an_appended_setting_takes_effect(tmp_path, small):
    conditions = {"at rest.": dict.fromkeys(small.genes, False)}
    with simulated(tmp_path, small, conditions=conditions, thresholds={"A": 0.5}) as campaign:
        append(tmp_path, "budget = 5")
        assert len(campaign.ask()) == 5
        assert campaign.settings.conditions == conditions
        append(tmp_path, "replicates = 3")
        with pytest.raises(InputError, match="already set further up"):
            campaign.ask()


@pytest.mark.parametrize("start", ["init --genes A", "run --simulate m.bnet", "run --replay t.csv"])
def test_no_campaign_starts_from_a_misplaced_setting(tmp_path, monkeypatch, start):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.bnet").write_text("A, A")
    (tmp_path / "t.csv").write_text("before:A,after:A\n0,0\n")
    (tmp_path / "c.toml").write_text("[oracle_options]\nbudget = 20\n")
    assert (
        "`budget` is a setting" in cli(*start.split(), "new", "--config", "c.toml", ok=False).stderr
    )
    assert not (tmp_path / "new").exists()


def test_a_number_is_not_a_list_of_genes(tmp_path):
    (path := tmp_path / "c.toml").write_text("genes = 9")
    assert "a list of names" in cli("init", tmp_path / "new", "--config", path, ok=False).stderr


def test_an_oracles_table_can_still_be_appended(tmp_path):
    cli("init", tmp_path, "--genes", "A,B")
    append(tmp_path, '[oracle_options]\nsheet_format = "xlsx"')
    assert stored_settings(tmp_path).oracle_options == {"sheet_format": "xlsx"}
    append(tmp_path, "setle_seconds = 3")
    assert "no option 'setle_seconds'" in cli("ask", tmp_path, "--json", ok=False).stderr


@pytest.mark.parametrize(
    "table", ["oracle_options", "search", "thresholds", "conditions", "prior.B"]
)
def test_a_setting_under_a_table_stops_planning_but_not_reading(tmp_path, table):
    path = shutil.copytree(ROOT / "tests/store/frozen/steps-1", tmp_path / "c") / "campaign.toml"
    path.write_text(path.read_text().replace(f"[{table}]\n", f"[{table}]\nround_size = 20\n"))
    for words in ["ask", path.parent, "--json"], ["run", path.parent]:
        complaint = f"`round_size` is a setting of the campaign, but stands under [{table}]"
        assert complaint in cli(*words, ok=False).stderr
    assert "observations" in cli("status", path.parent).stdout


def test_an_option_may_be_named_like_a_setting_only_if_the_oracle_takes_it(tmp_path, small):
    options = {"timeout": 3, "racks": [{"a b": [1, 2], "spare": {}}]}
    with Campaign.create(
        tmp_path / "own", ["A"], oracle=f"{__name__}:Robot", oracle_options=options
    ) as campaign:
        assert campaign.ask()
        assert stored_settings(campaign.path).oracle_options == options
    with simulated(tmp_path / "simulated", small, noise=0.01, seed=2) as campaign:
        assert campaign.ask()
        append(campaign.path, "oracle_options.budget = 20")
        with pytest.raises(InputError, match="`budget` is a setting"):
            campaign.ask()


def test_every_process_plans_within_the_table_of_an_oracle_that_was_passed_in(tmp_path, small):
    states = all_states(6)[::3]
    table = read_table(write_table(tmp_path / "t.csv", small.genes, states, small.step(states)))
    with Campaign.create(tmp_path / "c", small.genes, budget=8) as campaign:
        assert campaign.run(Replay(table)).stop_reason == "budget exhausted"
    with Campaign.open(tmp_path / "c") as campaign:
        campaign.configure(budget=16)
        asked = [list(query.before.values()) for query in campaign.ask()]
    assert asked
    assert all(state in states.tolist() for state in asked)
