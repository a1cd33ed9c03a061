"""Reproduce the paper's experiments. Writes a Markdown file for each, and the figures."""

import argparse
import time
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.paper import ablations, adaptivity, curated, modes, passive, scaling
from benchmarks.paper.study import Study

EXPERIMENTS = {
    "table-2": curated.capability_ladder,
    "table-11": curated.rescue,
    "tables-5-6": passive.budget_sweep,
    "tables-4-7": modes.observation_modes,
    "twins": adaptivity.twins,
    "table-9": adaptivity.pacing,
    "gating": adaptivity.gating,
    "figure-4": scaling.locality,
    "table-12": ablations.ablations,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with `models` and `curated`")
    parser.add_argument("--out", type=Path, default=Path("build/paper"))
    parser.add_argument("--seeds", type=int, default=2, help="for each model of the core cohort")
    parser.add_argument("--time-limit", type=float, default=20, help="seconds for PRIDE and GULA")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    study = Study(options.data, options.out, options.seeds, options.time_limit)
    for name in options.only:
        path, started = options.out / f"{name}.md", time.monotonic()
        with path.open("w", encoding="utf-8") as file, redirect_stdout(file):
            EXPERIMENTS[name](study)
        print(f"## {path} ({time.monotonic() - started:.0f} s)\n\n{path.read_text()}", flush=True)


if __name__ == "__main__":
    main()
