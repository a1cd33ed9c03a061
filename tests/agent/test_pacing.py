from datetime import UTC, datetime

import pytest

from ableloop.agent import Campaign
from ableloop.logic import InputError
from tests.helpers import answers, finish


def test_the_least_interval_holds_a_round_back(tmp_path, small, clock):
    with Campaign.create(tmp_path, small.genes, clock=clock, min_interval="2d") as campaign:
        campaign.tell(answers(small, campaign.ask()))
        clock.advance(hours=47)
        assert (campaign.ask(), campaign.status().finished) == ([], False)
        clock.advance(hours=1)
        assert campaign.next_round_due() == clock()
        assert campaign.ask()


@pytest.mark.parametrize(
    ("hours", "now", "due"),
    [
        ("09:00-17:00", (1, 4, 10), (1, 4, 10)),
        ("09:00-17:00", (1, 4, 16), (1, 5, 8)),
        ("09:00-17:00", (1, 9, 10), (1, 11, 8)),
        ("09:00-17:00", (3, 27, 10), (3, 29, 7)),  # the clocks go forward in between
        ("22:00-06:00", (1, 9, 3), (1, 9, 3)),  # Friday's night shift
        ("22:00-06:00", (1, 4, 3), (1, 4, 21)),
    ],
)
def test_working_hours_follow_the_wall_clock(tmp_path, clock, hours, now, due):
    clock.now = datetime(2027, *now, tzinfo=UTC)
    week = {"working_days": ["Monday", "tue", "WED", "thu", "fri"], "time_zone": "Europe/Berlin"}
    with Campaign.create(tmp_path, ["A"], clock=clock, working_hours=hours, **week) as campaign:
        assert campaign.next_round_due() == datetime(2027, *due, tzinfo=UTC)
        assert bool(campaign.ask()) == (now == due)


@pytest.mark.parametrize(("settings", "days"), [({"share_back": 0.9}, 0), ({"timeout": "3d"}, 3)])
def test_one_slow_well_never_holds_a_round(tmp_path, small, clock, settings, days):
    with Campaign.create(tmp_path, small.genes, clock=clock, **settings) as campaign:
        slow, *rest = campaign.ask()
        campaign.tell(answers(small, rest))
        if days:
            assert campaign.ask() == [slow]
        clock.advance(days=days)
        assert campaign.ask()[1].round == 2
        for _ in range(20):
            campaign.tell(answers(small, [query for query in campaign.ask() if query != slow]))
            clock.advance(days=4)
        assert campaign.status().stop_reason == "all certified"
        assert campaign.tell(answers(small, [slow])).rows[0].action == "recorded"
        assert campaign.status().finished


def edit(folder, old, new):
    text = (folder / "campaign.toml").read_text()
    assert old in text
    (folder / "campaign.toml").write_text(text.replace(old, new))


def test_raising_the_budget_in_the_file_resumes_and_is_on_record(tmp_path, small):
    with Campaign.create(tmp_path, small.genes, budget=10) as campaign:
        assert finish(campaign, small).stop_reason == "budget exhausted"
        edit(tmp_path, "budget = 10", "budget = 500")
        assert finish(campaign, small).stop_reason == "all certified"
        assert [c.text for c in campaign.history() if c.kind == "settings"] == ["budget = 500"]
        edit(tmp_path, "seed = 0", "seed = 1")
        with pytest.raises(InputError, match="`seed` cannot change"):
            campaign.ask()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"budgt": 5}, "Did you mean budget"),
        ({"budget": -1}, "budget is -1"),
        ({"working_days": [1]}, "working_days"),
        ({"working_hours": "9-5"}, "09:00-17:00"),
        ({"time_zone": "Berlin"}, "Europe/Berlin"),
        ({"timeout": "soon"}, "a number and a unit"),
        ({"round_size": 2, "controls": 2}, "leave room"),
        ({"database": "mysql://u:hunter2@h/d"}, "postgresql://"),
    ],
)
def test_bad_settings_are_explained_and_create_nothing(tmp_path, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        Campaign.create(tmp_path / "c", ["A"], **settings)
    assert not (tmp_path / "c").exists()
