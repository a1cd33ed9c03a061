"""Whole-process times of the commands that read a campaign, at a usual and a very large size."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from ableloop.agent import simulated
from benchmarks.harness import print_table
from benchmarks.models import random_cases
from benchmarks.screens import write_screen

ABLELOOP = Path(sys.executable).with_name("ableloop")
GENES = 50


def seconds(*words: str | Path, repeats: int = 3) -> str:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run([ABLELOOP, *words], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return f"{median(times):.2f} s"


def times(scratch: Path, imported: int) -> list[str]:
    """The campaign imports its rows and is then run to the end, so every certificate faces them."""
    folder, (case,) = scratch / "campaign", random_cases(scratch, [GENES], 5)
    table = write_screen(scratch / "screen.csv", case, imported)
    with simulated(folder, case[0]) as campaign:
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
