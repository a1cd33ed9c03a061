"""Endpoints, levels, plate files, pick lists, predictions and checks, through each interface.

Each campaign already holds the wells that its column names, and is then told one more plate.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np

from ableloop.agent import Campaign, check_model, fit_table
from ableloop.logic import Network, read_model, read_table
from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.records.queries import Query
from ableloop.oracles import Simulator
from benchmarks.graded import write_endpoints
from benchmarks.harness import print_table, timed
from benchmarks.interfaces import command, served
from benchmarks.models import model, random_cases

SIZES = ((30, 384), (30, 3840), (300, 384))
PLATE = 96
Times = Iterator[tuple[str, list[float | None]]]


class Step(NamedTuple):
    """One act in Python, as words for the command line, and on the web if it can be done there."""

    label: str
    call: Callable[[Campaign], object]
    words: Sequence[str | Path]
    request: Callable[[httpx.Client], object] | None = None


def answers(network: Network, queries: Sequence[Query], levels: bool) -> np.ndarray:
    """A row for each well. Levels are log-normal and tenfold apart, and a blank oscillates."""
    (delivery,) = Simulator(network).collect(queries)
    reads = np.array([list(row.after) for row in delivery.results.rows])
    if levels:
        spread = np.random.default_rng(len(queries)).lognormal(0, 0.25, reads.shape)
        return np.where(reads == "?", "", (np.where(reads == "1", 1000, 100) * spread).round(1))
    return np.where(reads == "?", "", reads)


def write_by_well(path: Path, genes: Sequence[str], wells: Sequence[Query], reads: Any) -> Path:
    rows = ([well.plate, well.well, *read] for well, read in zip(wells, reads, strict=True))
    write_grid(path, [["plate", "well", *(f"after:{gene}" for gene in genes)], *rows])
    return path


def write_grids(path: Path, genes: Sequence[str], wells: Sequence[Query], reads: Any) -> Path:
    """As a plate reader saves a plate: one grid for each gene."""
    rows: list[Sequence[Any]] = []
    for gene, column in zip(genes, reads.T, strict=True):
        read = dict(zip((well.well for well in wells), column, strict=True))
        rows += [[gene], ["", *range(1, 13)]]
        rows += [[row, *(read.get(f"{row}{n:02}", "") for n in range(1, 13))] for row in "ABCDEFGH"]
    write_grid(path, rows)
    return path


def prepared(folder: Path, network: Network, wells: int, levels: bool, **settings: Any) -> Path:
    """Make a campaign that awaits one last plate, and return the file with that plate's results."""
    genes, settings = network.genes, {"first_round": wells + PLATE, "budget": 10**6, **settings}
    with Campaign.create(folder, genes, noise="estimate", **settings) as campaign:
        queries = campaign.ask()
        reads, plate = answers(network, queries, levels), queries[-1].plate
        cut = [query.plate for query in queries].index(plate)
        campaign.tell(write_by_well(folder / "earlier.csv", genes, queries[:cut], reads[:cut]))
    write = write_grids if levels else write_by_well
    return write(folder / f"{plate}.csv", genes, queries[cut:], reads[cut:])


def upload(client: httpx.Client, results: Path) -> None:
    """The preview, and then its confirmation."""
    preview = client.post("/preview", files={"file": (results.name, results.read_bytes())})
    client.post("/record", data={"key": preview.url.path.rpartition("/")[2]})


def one_round(name: str, results: Path) -> list[Step]:
    tell, ask = f"{name}: `tell` a plate", f"{name}: `ask`"
    return [
        Step(tell, lambda c: c.tell(results), ["tell", results], partial(upload, results=results)),
        Step(ask, Campaign.ask, ["ask", "--json"], lambda web: web.post("/api/ask")),
    ]


def uses(gene: str, picks: Path, table: Path) -> list[Step]:
    hold = {gene: False}
    return [
        Step(
            "An Echo pick list",
            lambda c: c.export_pick_list(picks, "echo"),
            ["ask", "--pick-list", "echo", "--out", picks],
            lambda web: web.get("/download/echo.csv"),
        ),
        Step(
            "`predict`",
            lambda c: c.predict(hold),
            ["predict", "--hold", f"{gene}=0"],
            lambda web: web.post("/api/predict", json={"hold": hold}),
        ),
        Step(
            "`export --observations`",
            lambda c: c.export_observations(table),
            ["export", "--observations", "--out", table],
        ),
        Step("`add-genes`", lambda c: c.add_genes(["New"]), ["add-genes", "New"]),
    ]


def through_each_interface(folder: Path, steps: Sequence[Step], written: Sequence[Path]) -> Times:
    """Each interface has its own copy of the campaign. `written` are files that the steps make."""
    copies = [shutil.copytree(folder, f"{folder}-{name}") for name in ("python", "command", "web")]
    with Campaign.open(copies[0]) as campaign:
        calls = [timed(partial(step.call, campaign)) for step in steps]
    for path in written:
        path.unlink()
    commands = [command(step.words[0], copies[1], *step.words[1:]) for step in steps]
    with served(Path(copies[2])) as web:
        requests = [step.request and timed(partial(step.request, web)) for step in steps]
    for step, *seconds in zip(steps, calls, commands, requests, strict=True):
        yield step.label, seconds


def reagents_for(genes: Sequence[str]) -> dict[str, Any]:
    def reagent(number: int) -> dict[str, Any]:
        plate, well = divmod(number, PLATE)
        place = {"plate": f"S{plate + 1}", "well": f"{'ABCDEFGH'[well // 12]}{well % 12 + 1:02}"}
        return {"name": f"reagent {number}", "nanolitres": 50, **place}

    return {gene: {"off": reagent(2 * n), "on": reagent(2 * n + 1)} for n, gene in enumerate(genes)}


def endpoints(scratch: Path, source: Path, wells: int) -> Times:
    network, folder = model(source), scratch / "endpoints"
    settings = {"kind": "endpoint", "max_forced": 3, "reagents": reagents_for(network.genes)}
    steps = one_round("Endpoints", prepared(folder, network, wells, False, **settings))
    picks, table = scratch / "picks.csv", scratch / "observations.csv"
    steps += uses(network.genes[0], picks, table)
    yield from through_each_interface(folder, steps, [picks, table])
    checked = timed(lambda: check_model(read_model(source), read_table(table)))
    yield "`check`", [checked, command("check", source, table), None]


def levels(scratch: Path, source: Path, wells: int) -> Times:
    results = prepared(scratch / "levels", model(source), wells, True, readout="level")
    yield from through_each_interface(scratch / "levels", one_round("Levels", results), [])


def graded(scratch: Path, source: Path, wells: int) -> Times:
    """Two partial knock-downs in each well, with responses that are not two clean peaks."""
    network, rng, table = model(source), np.random.default_rng(0), scratch / "graded.csv"
    genes, off = network.genes, dict.fromkeys(network.genes, False)
    holds = [dict.fromkeys(rng.choice(genes, 2).tolist(), 0) for _ in range(wells)]
    queries = [
        Query(f"Q{n}", off, condition="all off", kind="endpoint", forced=hold)
        for n, hold in enumerate(holds)
    ]
    flaws = {"hill": 2, "efficacy": 0.8, "sigma": 0.2, "snapshots": True}
    (delivery,) = Simulator(network, **flaws).collect(queries)
    write_endpoints(table, holds, genes, [row.raw_after.values() for row in delivery.results.rows])
    fitted = timed(lambda: fit_table(read_table(table)))
    yield "`fit` on graded endpoints", [fitted, command("fit", table), None]


def times(size: tuple[int, int]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        ((source, _),) = random_cases(name, [size[0]], 3)
        return {
            label: " / ".join(f"{figure:.2f}" for figure in seconds if figure is not None)
            for part in (endpoints, levels, graded)
            for label, seconds in part(Path(name), source, size[1])
        }


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    times((12, PLATE))  # compile and load once, before any timing
    columns = list(map(times, SIZES))
    corner = "Seconds in Python / as a command / on the web, at genes × wells"
    print_table(
        (corner, *(f"{genes} × {wells:,}" for genes, wells in SIZES)),
        ((label, *(column[label] for column in columns)) for label in columns[0]),
    )


if __name__ == "__main__":
    main()
