"""Each command, Python call and page, at a usual size and at larger ones."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from ableloop.agent import Campaign, fit_table, simulated
from ableloop.logic import read_table
from benchmarks.harness import print_table, timed
from benchmarks.models import random_cases
from benchmarks.screens import write_screen

ABLELOOP = Path(sys.executable).with_name("ableloop")
SIZES = ((30, 500), (300, 500), (300, 5000), (50, 100_000))
PAGES = ("/", "/queue", "/genes/3", "/audit", "/audit?at=round:1", "/api/status")
Times = Iterator[tuple[str, float]]


def command(*words: str | Path) -> float:
    return timed(lambda: subprocess.run([ABLELOOP, *words], check=True, capture_output=True))


def _check(response: httpx.Response) -> None:
    if response.is_error:
        response.raise_for_status()


@contextmanager
def served(folder: Path) -> Iterator[httpx.Client]:
    with subprocess.Popen(
        [ABLELOOP, "serve", folder, "--port", "0"], stdout=subprocess.PIPE
    ) as server:
        address, token = server.stdout.readline().decode().split()[1].split("/?token=")
        headers = {"Authorization": f"Bearer {token}"}
        try:
            with httpx.Client(
                base_url=address,
                headers=headers,
                timeout=600,
                trust_env=False,
                follow_redirects=True,
                event_hooks={"response": [_check]},
            ) as client:
                yield client
        finally:
            server.terminate()


def commands(scratch: Path, model: Path, table: Path) -> Times:
    """The campaign imports the rows and is run to its end, so every certificate faces them all."""
    folder = scratch / "campaign"
    simulated(folder, model).close()
    yield "`fit`", command("fit", table)
    yield "`tell`", command("tell", folder, table)
    yield "`ask`", command("ask", folder, "--out", scratch / "sheet.xlsx")
    yield "`run`", command("run", folder)
    for name in "status", "history", "verify":
        yield f"`{name}`", command(name, folder)
    yield "`export`", command("export", folder, "--out", scratch / "model.sbml")
    yield "`export --log`", command("export", folder, "--log", "--out", scratch / "log.json")
    yield "`import`", command("import", scratch / "log.json", scratch / "copy")
    yield "`report`", command("report", folder, "--out", scratch / "report.html")
    yield "`retract`", command("retract", scratch / "copy", "P1", "--reason", "a benchmark")


def calls(scratch: Path, table: Path) -> Times:
    yield "`read_table` and `fit_table`", timed(lambda: fit_table(read_table(table)))
    with Campaign.open(scratch / "copy") as campaign:
        yield "`status()`, on opening", timed(campaign.status)
        yield "`status()`, again", timed(campaign.status)
        yield "`ask()`", timed(campaign.ask)


def pages(scratch: Path) -> Times:
    """Then a retraction, made from elsewhere, has the agent plan while pages are asked for."""
    with (
        served(scratch / "campaign") as web,
        Campaign.open(scratch / "campaign") as campaign,
        ThreadPoolExecutor() as threads,
    ):
        for path in (*PAGES, "/verify"):
            yield f"Page `{path}`", timed(partial(web.get, path))
        slowest, rounds = 0.0, campaign.status().rounds
        other = threads.submit(command, "retract", campaign.path, "P1", "--reason", "a benchmark")
        while not (other.done() and other.result() and _has_ended_after(campaign, rounds)):
            slowest = max(slowest, *(timed(partial(web.get, path)) for path in PAGES))
            time.sleep(0.1)
        yield "The slowest page but `/verify`, while the agent plans", slowest


def _has_ended_after(campaign: Campaign, rounds: int) -> bool:
    return campaign.status().finished and campaign.status().rounds > rounds


def times(size: tuple[int, int]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        scratch, (case,) = Path(name), random_cases(name, [size[0]], 5)
        table = write_screen(scratch / "screen.csv", case, size[1])
        return dict([*commands(scratch, case[0], table), *calls(scratch, table), *pages(scratch)])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    times((110, 50))  # compile and load once, before any timing
    print(f"`--help` {command('--help'):.2f} s, `demo` {command('demo'):.2f} s\n")
    columns = list(map(times, SIZES))
    print_table(
        ("Seconds, at genes × observations", *(f"{genes} × {rows:,}" for genes, rows in SIZES)),
        ((label, *(f"{column[label]:.2f}" for column in columns)) for label in columns[0]),
    )


if __name__ == "__main__":
    main()
