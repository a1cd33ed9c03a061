"""Whole-process times of the commands that read a campaign, at a usual and a very large size."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from ableloop.agent import simulated
from ableloop.logic import Network, random_network
from ableloop.logic.grids import write_grid
from benchmarks.harness import print_table

ABLELOOP = Path(sys.executable).with_name("ableloop")
GENES = 50


def seconds(*words: str | Path, repeats: int = 3) -> str:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run([ABLELOOP, *words], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return f"{median(times):.2f} s"


def write_screen(path: Path, network: Network, rows: int) -> None:
    before = np.random.default_rng(0).integers(0, 2, (rows, GENES))
    header = [f"{part}:{gene}" for part in ("before", "after") for gene in network.genes]
    write_grid(path, [header, *np.c_[before, network.step(before)].tolist()])


def times(scratch: Path, imported: int) -> list[str]:
    """The campaign imports its rows and is then run to the end, so every certificate faces them."""
    network, folder, table = random_network(GENES, 5), scratch / "campaign", scratch / "screen.csv"
    write_screen(table, network, imported)
    with simulated(folder, network) as campaign:
        tell = seconds("tell", folder, table, repeats=1)
        size = f"{campaign.run().observations:,}"
    reading = (seconds(command, folder) for command in ("status", "history", "verify"))
    return [size, tell, seconds("fit", table, repeats=1), *reading]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 100_000])
    sizes = parser.parse_args().rows
    seconds("demo", repeats=1)  # compile once, before any timing
    print(f"`--help` {seconds('--help')}, `demo` {seconds('demo')}\n")
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            (
                "Observations",
                "`tell`",
                "`fit`",
                "`status`",
                "`history`",
                "`verify`",
            ),
            (times(Path(tempfile.mkdtemp(dir=scratch)), rows) for rows in sizes),
        )


if __name__ == "__main__":
    main()
