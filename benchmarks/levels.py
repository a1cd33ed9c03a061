"""Campaigns that read log-normal levels, tenfold apart, beside the same ones read as 0 and 1."""

from functools import partial
from statistics import mean
from typing import Any

from benchmarks.harness import arguments, campaign, cases, on_all_cores, print_table, summary

_LEVELS = {"sigma": 0.5, "fold": 10}
_PLATES = _LEVELS | {"plate_offsets": 0.5, "gene_offsets": 0.2}
BENCHES: dict[str, dict[str, Any]] = {
    "clean": {"noise": "estimate"},
    "levels": {"oracle_options": _LEVELS},
    "plates": {"oracle_options": _PLATES},
    "baselines": {"oracle_options": _PLATES | {"baselines": 1.0}},
    "overlapping": {"oracle_options": _LEVELS | {"sigma": 0.9}},
}


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--bench", action="append", choices=BENCHES, help="by default, all")
    options = parser.parse_args()
    jobs = cases(options)
    print(f"{len(jobs)} campaigns a row\n")

    def rows():
        for name in options.bench or BENCHES:
            runs = on_all_cores(partial(campaign, **BENCHES[name]), jobs)
            figures, wells = summary(runs), mean(run.spent for run in runs)
            yield name, figures["whole"], f"{wells:.0f}", figures["wrong"], figures["seconds"]

    header = "Bench", "Whole model exact and certified", "Wells", "Wrong certificates", "Time"
    print_table(header, rows())


if __name__ == "__main__":
    main()
