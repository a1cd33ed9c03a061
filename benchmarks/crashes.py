"""Kill a running agent at random moments, and count what goes wrong."""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ableloop.agent import Campaign
from ableloop.logic import Query, random_network
from ableloop.oracles import Delivery, Simulator

_LONGEST_LIFE = 0.12


class Witness(Simulator):
    """A simulator that keeps its own record of what it was handed and what was acknowledged."""

    def __init__(self, genes: Sequence[str], folder: Path, seed: int) -> None:
        super().__init__(random_network(len(genes), 5, seed))
        self._record = os.open(folder / "witness.txt", os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def submit(self, queries: Sequence[Query]) -> None:
        self._note([f"asked {q.id} {[*map(int, q.before.values())]}" for q in queries])

    def collect(self, pending: Sequence[Query]) -> Iterator[Delivery]:
        for delivery in super().collect(pending):
            lines = [f"acknowledged {query.id}" for query in pending]
            yield Delivery(delivery.results, lambda *_, lines=lines: self._note(lines))

    def _note(self, lines: list[str]) -> None:
        os.write(self._record, "".join(f"{line}\n" for line in lines).encode())


@dataclass
class Outcome:
    kills: int = 0
    campaigns: int = 0
    lost: int = 0
    """Acknowledged results that were not in the log after a kill."""
    issued_twice: int = 0
    """Ids that stood for two states, or were handed to the oracle again after being answered."""
    diverged: int = 0
    unverified: int = 0


def survive_kills(folder: Path, kills: int, seed: int) -> Outcome:
    outcome, rng = Outcome(), random.Random(seed)
    while outcome.kills < kills:
        outcome.campaigns += 1
        settings = {
            "genes": random_network(20).genes,
            "oracle": "benchmarks.crashes:Witness",
            "oracle_options": {"seed": seed + outcome.campaigns},
        }
        with (
            Campaign.create(folder / f"steady-{outcome.campaigns}", **settings) as steady,
            Campaign.create(folder / f"killed-{outcome.campaigns}", **settings) as killed,
        ):
            steady.run()
            while outcome.kills < kills and _kill_once(killed.path, rng):
                outcome.kills += 1
                acknowledged = {words[1] for words in _record(killed) if words[0] == "acknowledged"}
                outcome.lost += len(acknowledged - set(killed.journal.current().observations))
            outcome.diverged += killed.run() != steady.status() or _asked(killed) != _asked(steady)
            outcome.issued_twice += _issued_twice(_record(killed))
            outcome.unverified += not killed.verify().ok
    return outcome


def _kill_once(folder: Path, rng: random.Random) -> bool:
    """The clock starts once the agent is warm, so kills land in its work, not its imports."""
    script = (
        "import sys, tempfile; from ableloop.agent import Campaign, simulated;"
        "from ableloop.logic import random_network;"
        "warm = tempfile.TemporaryDirectory(); simulated(warm.name, random_network(6)).run();"
        "warm.cleanup(); campaign = Campaign.open(sys.argv[1]); print(flush=True); campaign.run()"
    )
    command = [sys.executable, "-c", script, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1]) as agent:
        assert agent.stdout
        agent.stdout.readline()
        time.sleep(rng.uniform(0, _LONGEST_LIFE))
        agent.kill()
    with Campaign.open(folder) as campaign:
        return agent.returncode == -signal.SIGKILL and not campaign.status().finished


def _record(campaign: Campaign) -> list[list[str]]:
    path = campaign.path / "witness.txt"
    return [line.split(" ", 2) for line in path.read_text().splitlines()] if path.exists() else []


def _asked(campaign: Campaign) -> set[tuple[str, ...]]:
    return {tuple(words) for words in _record(campaign) if words[0] == "asked"}


def _issued_twice(record: list[list[str]]) -> int:
    states: dict[str, list[str]] = {}
    answered, twice = set(), 0
    for verb, name, *state in record:
        if verb == "acknowledged":
            answered.add(name)
        else:
            twice += name in answered or states.setdefault(name, state) != state
    return twice


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    with tempfile.TemporaryDirectory() as scratch:
        print(survive_kills(Path(scratch), parser.parse_args().kills, seed=0))
