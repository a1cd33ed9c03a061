"""Figure 4: the observations to a whole certified model, against the sum of 2^k over its genes."""

import tempfile
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import campaign, on_all_cores, print_table
from benchmarks.models import random_cases
from benchmarks.paper.study import Study, true_rules

PUBLISHED = (1.147, 88.6)
SIZES = (15, 18, 20, 22, 50)


def locality(study: Study) -> None:
    figure = Figure((6.5, 4.2), layout="constrained")
    axes, rows = figure.subplots(), [("Paper", f"{PUBLISHED[1]} + {PUBLISHED[0]} x", "0.736")]
    with tempfile.TemporaryDirectory() as folder:
        cases = random_cases(folder, SIZES * 8, 4)
        x = np.array([sum(2**rule.width for rule in true_rules(path)) for path, _ in cases])
        for protocol, marker in ("paper", "s"), ("default", "o"):
            runs = on_all_cores(partial(campaign, protocol=protocol), cases)
            y = [run.report.observations for run in runs]
            slope, intercept = line = np.polyfit(x, y, 1)
            label = f'protocol="{protocol}"'
            rows.append(
                (label, f"{intercept:.1f} + {slope:.3f} x", f"{np.corrcoef(x, y)[0, 1] ** 2:.3f}")
            )
            axes.scatter(x, y, marker=marker, s=14, label=label)
            axes.plot(np.sort(x), np.polyval(line, np.sort(x)))
    axes.plot(np.sort(x), np.polyval(PUBLISHED, np.sort(x)), "k--", label="the paper's fit")
    axes.set(xlabel="Sum of 2^k over the genes", ylabel="Observations", ylim=(0, None))
    axes.legend()
    figure.savefig(study.out / "figure-4.png", dpi=130)
    print(f"Figure 4: {len(cases)} random networks with up to 4 regulators; x is the sum of 2^k.\n")
    print_table(("", "Observations", "R²"), rows)
