import os
from pathlib import Path

import pytest

from ableloop.agent.jobs.examples import example_model
from ableloop.logic import parse_bnet
from tests.helpers import SMALL_MODEL, FakeClock

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the published data is not in ../shared")
    return SHARED


@pytest.fixture
def small():
    return parse_bnet(SMALL_MODEL)


@pytest.fixture
def cell_cycle():
    return example_model("cell-cycle")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def postgres():
    if not (url := os.environ.get("ABLELOOP_TEST_DATABASE")):
        pytest.skip("set ABLELOOP_TEST_DATABASE to a PostgreSQL URL")
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The settings that put a campaign's log in each kind of database."""
    return {} if request.param == "sqlite" else {"database": request.getfixturevalue("postgres")}
