"""Campaigns that format version 1 wrote. Every later release must open them whole."""

import json
import shutil
from pathlib import Path

import pytest

from ableloop.agent import Campaign
from ableloop.store.documents import read_document

FROZEN = Path(__file__).with_name("frozen")
VERSION_1_EVENTS = 16


def includes(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(includes(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old))
    return new == old


@pytest.mark.parametrize("name", ["steps-1", "endpoints-1"])
def test_a_frozen_campaign_opens_whole_and_carries_on(tmp_path, name):
    expected = json.loads((FROZEN / name / "expected.json").read_text())
    with Campaign.open(shutil.copytree(FROZEN / name, tmp_path / name)) as campaign:
        assert includes(campaign.status().model_dump(mode="json"), expected["report"])
        for link, (_, entry) in zip(
            campaign.journal.log.read(), campaign.past().entries, strict=True
        ):
            assert includes(entry.model_dump(mode="json"), json.loads(link.body))
        campaign.retract(list(campaign.journal.current().observations), "to carry on", by="a test")
        assert campaign.ask()
        assert campaign.verify(expected["head"]).ok


def test_the_frozen_campaigns_hold_every_event_and_a_certificate():
    kinds = set()
    for folder in FROZEN.iterdir():
        with Campaign.open(folder) as campaign:
            kinds |= {entry.event.type for _, entry in campaign.past().entries}
    assert len(kinds) == VERSION_1_EVENTS
    assert read_document(FROZEN / "steps-1/certificate.json").verify().ok
