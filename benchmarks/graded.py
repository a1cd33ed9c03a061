"""Graded endpoints: drug pairs, single cells, liver signalling, knock-outs and a large screen."""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ableloop.agent import ensemble, fit_levels, fit_table
from ableloop.logic import Report, read_problem, read_table
from ableloop.logic.formats.tables.grids import write_grid
from benchmarks.graded_simulations import (
    HALF_EFFECTS,
    SHAPES,
    knock_outs,
    write_large_screen,
    write_titration,
)
from benchmarks.harness import print_table

Row = tuple[str, str, str, str]

SACHS_HOLDS = {"aktinhib": ("akt", 0), "g0076": ("pkc", 0), "psitect": ("pip2", 0)}
SACHS_HOLDS |= {"u0126": ("mek", 0), "ly": ("pip3", 0), "pma": ("pkc", 1), "b2camp": ("pka", 1)}


def write_endpoints(
    path: Path, holds: Sequence[dict[str, int]], genes: Sequence[str], levels: np.ndarray
) -> Path:
    held = sorted({name for hold in holds for name in hold})
    header = [
        "id",
        "kind",
        *(f"hold:{name}" for name in held),
        *(f"after:{gene}" for gene in genes),
    ]
    rows = [
        [f"W{at}", "endpoint", *(hold.get(name, "") for name in held), *(f"{x:.5f}" for x in row)]
        for at, (hold, row) in enumerate(zip(holds, levels, strict=True))
    ]
    write_grid(path, [header, *rows])
    return path


def columns(path: Path, delimiter: str) -> tuple[list[str], np.ndarray]:
    header, *rows = csv.reader(path.read_text().splitlines(), delimiter=delimiter)
    return header, np.array(rows, float)


def average_precision(scores: np.ndarray, truth: np.ndarray) -> float:
    """Over all ordered pairs of distinct genes. Pairs with equal scores enter together."""
    pairs = ~np.eye(len(truth), dtype=bool)
    scores, truth = scores[pairs], truth[pairs]
    return float(np.mean([truth[scores >= score].mean() for score in scores[truth]]))


def edge_scores(report: Report, genes: Sequence[str]) -> np.ndarray:
    scores, at = np.zeros((len(genes),) * 2), {gene: i for i, gene in enumerate(genes)}
    for edge in report.edges:
        scores[at[edge.source], at[edge.target]] = edge.score
    return scores


def melanoma(data: Path, scratch: Path) -> Iterator[Row]:
    header, values = columns(data / "graded/melanoma.csv", ",")
    drugs = [f"{name[5:]}_inhibitor" for name in header if name.startswith("drug:")]
    genes, given, levels = (
        header[len(drugs) :],
        values[:, : len(drugs)] != 0,
        values[:, len(drugs) :],
    )
    holds = [dict(zip(drugs, row.astype(int).tolist(), strict=True)) for row in given]
    path, errors = scratch / "melanoma.csv", []
    pairs = np.random.default_rng(0).permutation(np.flatnonzero(given.sum(axis=1) == 2))
    for unseen in np.array_split(pairs, 5):
        seen = np.setdiff1d(range(len(holds)), unseen)
        write_endpoints(path, [holds[at] for at in seen], genes, levels[seen])
        model = fit_levels(read_table(path))
        for at in unseen:
            predicted = model.predict(holds[at])
            errors.append(np.mean((levels[at] - [predicted[gene] for gene in genes]) ** 2))
    yield "Melanoma, error on held-out pairs", "mean 0.130", "0.050", f"{np.mean(errors):.3f}"
    card = fit_table(read_table(write_endpoints(path, holds, genes, levels))).scorecard
    plain = f"mean {card.baselines.mean:.3f}, additive {card.baselines.additive:.3f}"
    yield "Melanoma, scorecard", plain, "0.050", f"{card.error:.3f}"


def doses(data: Path, scratch: Path) -> Iterator[Row]:
    """Melanoma's drug strengths stand for doses."""
    header, values = columns(data / "graded/melanoma.csv", ",")
    drugs = np.array([name.startswith("drug:") for name in header])
    names = [f"dose:{x[5:]}_inhibitor" if x.startswith("drug:") else f"after:{x}" for x in header]
    rows = [["endpoint", *row] for row in np.where(drugs, abs(values), values).tolist()]
    write_grid(path := scratch / "doses.csv", [["kind", *names], *rows])
    card = fit_table(read_table(path)).scorecard
    plain = f"mean {card.baselines.mean:.3f}, additive {card.baselines.additive:.3f}"
    yield "Melanoma with doses, scorecard", plain, "0.050", f"{card.error:.3f}"
    for shape in SHAPES:
        tables = (read_table(write_titration(path, shape, seed)) for seed in range(10))
        found = [fit_levels(table).report.doses for table in tables]
        misses = [abs(one[x].half_effect / y - 1) for one in found for x, y in HALF_EFFECTS.items()]
        spread = f"median {np.median(misses):.0%}, worst {max(misses):.0%}"
        yield f"Error of the half-effect dose, {shape} curves", "", "", spread


def sachs(data: Path, scratch: Path) -> Iterator[Row]:
    header, values = columns(data / "graded/sachs.tsv", "\t")
    genes = header[: header.index("cd3_cd28")]
    holds = [
        dict(x for name, x in SACHS_HOLDS.items() if row[header.index(name)]) for row in values
    ]
    path = write_endpoints(scratch / "sachs.csv", holds, genes, values[:, : len(genes)])
    truth = np.zeros((len(genes),) * 2, bool)
    for pair in re.findall(r"(\w+) --> (\w+)", (data / "graded/sachs_consensus.txt").read_text()):
        truth[genes.index(pair[0]), genes.index(pair[1])] = True
    found = average_precision(edge_scores(fit_table(read_table(path)), genes), truth)
    yield "Sachs, AUPR of edges", "random forest 0.38", "0.45", f"{found:.3f}"


def liver(data: Path, _: Path) -> Iterator[Row]:
    for name in "LiverDREAM", "ExtLiver":
        problem = read_problem(data / f"midas/{name}.csv", data / f"midas/{name}.sif", 30)
        card = ensemble(problem, workers=1).report.scorecard
        plain = f"mean {card.baselines.mean:.3f}, additive {card.baselines.additive:.3f}"
        yield f"{name}, scorecard", plain, "0.040", f"{card.error:.3f}"


def knock_out_rankings(size: int, seed: int, path: Path) -> list[float]:
    """The AUPR of change from the control, of z-scores, and of `edges`."""
    truth, levels = knock_outs(size, seed)
    genes, knocked = [f"G{at}" for at in range(size)], levels[1:]
    write_endpoints(path, [{}, *({gene: 0} for gene in genes)], genes, levels)
    others = np.where(np.eye(size), np.nan, knocked)
    z_scores = (knocked - np.nanmean(others, axis=0)) / np.nanstd(others, axis=0)
    ours = edge_scores(fit_table(read_table(path)), genes)
    return [average_precision(abs(x), truth) for x in (knocked - levels[0], z_scores, ours)]


def simulations(_: Path, scratch: Path) -> Iterator[Row]:
    for size, runs in (10, 20), (30, 10), (100, 4):
        found = [knock_out_rankings(size, seed, scratch / "ko.csv") for seed in range(runs)]
        change, z_score, ours = np.mean(found, axis=0)
        plain = f"change {change:.3f}, z-score {z_score:.3f}"
        yield f"{size} simulated knock-outs, AUPR", plain, "above both", f"{ours:.3f}"


def screen(_: Path, scratch: Path) -> Iterator[Row]:
    import psutil

    truth = write_large_screen(path := scratch / "screen.h5ad")
    out, started, peak = scratch / "report.json", time.perf_counter(), 0
    words = [Path(sys.executable).parent / "ableloop", "fit", path, "--out", out]
    with psutil.Popen(words, stdout=subprocess.DEVNULL) as running:
        while running.poll() is None:
            peak = max(peak, running.memory_info().rss)
            time.sleep(0.05)
    cost = f"{time.perf_counter() - started:.0f} s, {peak / 1e9:.2f} GB"
    yield "200,000 cells, 5,000 genes, 1,000 perturbations", "", "180 s, 2 GB", cost
    genes = Report.model_validate_json(out.read_text()).genes
    found = {(source, name) for name, gene in genes.items() for source in gene.regulators}
    right = f"{len(found & truth):,} of {len(truth):,}, and {len(found - truth):,} false"
    yield "Its regulators", "", "", right


PARTS = {part.__name__: part for part in (melanoma, doses, sachs, liver, simulations, screen)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with `graded` and `midas`")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = (r for name in given.parts or PARTS for r in PARTS[name](given.data, Path(folder)))
        print_table(("", "Anchor", "Target", "ableloop"), rows)


if __name__ == "__main__":
    main()
