"""The cohorts with wide rules, under the default claim and under the monotone one."""

from functools import partial
from statistics import median

from benchmarks.harness import (
    arguments,
    campaign,
    cases,
    on_all_cores,
    peak_megabytes,
    print_table,
    summary,
)
from benchmarks.models import Case, model

NARROW = 8


def measured(case: Case, **settings):
    return campaign(case, **settings), peak_megabytes()


def widths(case: Case) -> list[int]:
    """Only a rule that names few genes is checked for those that have no effect."""
    rules = model(case[0]).expressions
    return [e.rule().width if len(e.genes) <= 16 else len(e.genes) for e in rules]


def figures(jobs: list[Case], **settings) -> dict[str, str]:
    runs, megabytes = zip(*on_all_cores(partial(measured, **settings), jobs), strict=True)
    sizes, found = [widths(case) for case in jobs], summary(runs)
    narrow = [
        gene.status == "certified"
        for run, own in zip(runs, sizes, strict=True)
        for gene, width in zip(run.report.genes.values(), own, strict=True)
        if width <= NARROW
    ]
    ratios = [run.report.observations / 2 ** max(own) for run, own in zip(runs, sizes, strict=True)]
    return {
        "Campaigns": str(len(runs)),
        "Whole model exact": f"{sum(not run.inexact for run in runs) / len(runs):.1%}",
        "Whole model exact and certified": found["whole"],
        "Genes exact": f"{1 - sum(len(run.inexact) for run in runs) / sum(map(len, sizes)):.2%}",
        f"Genes with at most {NARROW} regulators certified": f"{sum(narrow) / len(narrow):.2%}",
        "Wrong certificates": found["wrong"],
        "The same, counting those revoked on the way": found["ever"],
        "Mean observations": found["observations"],
        "Median observations, over 2^k of the widest rule": f"{median(ratios):.2f}",
        "Mean rounds": found["rounds"],
        "Longest campaign": f"{max(run.seconds for run in runs):.0f} s",
        "Peak memory": f"{max(megabytes):.0f} MB",
    }


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--claims", nargs="+", default=["any-rule", "monotone"])
    parser.add_argument("--risk", type=float)
    parser.set_defaults(cohort="wide")
    options = parser.parse_args()
    jobs, risk = cases(options), {"risk": options.risk} if options.risk else {}
    columns = [figures(jobs, claim=claim, **risk) for claim in options.claims]
    rows = ((label, *(column[label] for column in columns)) for label in columns[0])
    print_table((options.cohort, *options.claims), rows)


if __name__ == "__main__":
    main()
