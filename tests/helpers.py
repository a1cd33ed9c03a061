import csv
import itertools
import json
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from ableloop.agent.cli.main import main
from ableloop.inference import Evidence
from ableloop.logic import Observations

ROOT = Path(__file__).parents[1]
ABLELOOP = str(Path(sys.executable).with_name("ableloop"))
SMALL_MODEL = "A, A\nB, A & !D\nC, A | B\nD, C & (B | !E)\nE, !C\nF, D"


class FakeClock:
    """Starts on Monday 4 January 2027 at 10:00 UTC."""

    def __init__(self):
        self.now = datetime(2027, 1, 4, 10, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


def all_states(genes):
    return np.array(list(itertools.product((0, 1), repeat=genes)), np.int8)[:, ::-1]


def outputs_of(rule, states):
    """A rule's value in each state, the slow and plain way."""
    rows = (sum(int(state[r]) << j for j, r in enumerate(rule.regulators)) for state in states)
    return np.array([rule.table >> row & 1 for row in rows], np.int8)


def evidence_for(before, outputs):
    """Evidence in which gene 0 has these read-outs, and no other gene is read."""
    before = np.array(before, np.int8)
    after = np.full_like(before, -1)
    after[:, 0] = outputs
    return Evidence(Observations(range(len(before)), before, after))


def answers(network, queries):
    states = [[query.before[gene] for gene in network.genes] for query in queries]
    after = network.step(states).astype(bool).tolist() if queries else []
    return {
        query.id: dict(zip(network.genes, row, strict=True))
        for query, row in zip(queries, after, strict=True)
    }


def finish(campaign, network):
    while queries := campaign.ask():
        campaign.tell(answers(network, queries))
    return campaign.status()


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(network, rows):
    """A request sheet's rows, with the read-outs that the network gives."""
    after = network.step([[int(row[f"before:{gene}"]) for gene in network.genes] for row in rows])
    return [
        row
        | {f"after:{gene}": str(value) for gene, value in zip(network.genes, values, strict=True)}
        for row, values in zip(rows, after.tolist(), strict=True)
    ]


def write_table(path, genes, before, after):
    header = [f"{part}:{gene}" for part in ("before", "after") for gene in genes]
    rows = np.c_[before, after].tolist()
    return write_rows(path, [dict(zip(header, row, strict=True)) for row in rows])


def cli(*arguments, ok=True):
    """Run a command in this process. A failure must be a message, never a traceback."""
    result = CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)
    assert (result.exit_code == 0) == ok, result.output
    return result


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def process(*arguments, **options):
    words = [ABLELOOP, *map(str, arguments)]
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return outcome
