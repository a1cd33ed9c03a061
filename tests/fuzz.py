"""Fuzz the parsers with atheris: `python -m tests.fuzz -max_total_time=60`.

The first byte chooses a reader. Whatever the rest is, it may only succeed or raise InputError.
To fuzz only some samples, give the starts of their names: `python -m tests.fuzz plate prior`.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

BNET = 'targets, factors\n# a stands for "a-1"\na, b & !(c | 0)\n"x y", a\n'
TABLE = "id,kind,before:A,before:B,hold:A,after:A,after:B\nx,endpoint,0,1,,1,0.5\ny,,on,,1,0,\n"
GEN5 = (
    "Software Version\t3.12\n\nExperiment File Path:\t\nProtocol File Path:\t\n\n"
    "Plate Number\tP1\nDate\t1/2/2026\nTime\t9:00:00 AM\nReader Type:\tSynergy H1\n"
    "Reader Serial Number:\t1\nReading Type\tReader\n\nProcedure Details\n\n"
    "Plate Type\t96 WELL PLATE\nRead\tA\n\tAbsorbance Endpoint\n\tFull Plate\n"
    "\tWavelengths:  450\n\nResults\n\t1\t2\nA\t0.15\tOVRFLW\tA:450\nB\t2.5\t0.1\tA:450\n"
)
SAMPLES = [
    ("model.bnet", BNET),
    ("model.aeon", "a -> b\nb -|? a\n$a: !b\n$b: a & true\n"),
    (
        "model.sbml",
        '<s><qualitativeSpecies id="a" name="A"/><transition><input id="i" thresholdLevel="1"/>'
        '<output qualitativeSpecies="a"/><defaultTerm resultLevel="0"/>'
        '<functionTerm resultLevel="1">'
        "<math><apply><not/><apply><geq/><ci>a</ci><ci>i</ci></apply></apply></math></functionTerm>"
        "</transition></s>",
    ),
    ("table.csv", TABLE),
    ("series.csv", "series,time,A,B\ns,0,0,1\ns,1,1,0.2\nt,0,1,\nt,1,0,0\n"),
    ("plate.csv", "P1 A\n,1,2,3\nA,0.2,OVRFLW,3\nB,1,,<0.1\n"),
    ("plate.txt", "[Results]\nWell\tSample\tTarget\tCT\nA1\tQ0001\tA\tUndetermined\n"),
    ("plate.wells.csv", "plate,well,after:A,after:B,outcome\nP1,A01,1,0.5,\nP1,A2,,,failed\n"),
    ("plate.cfx.csv", "Well,Fluor,Target,Content,Cq\nA01,FAM,A,Unkn,21.5\nA02,VIC,B,Unkn,NaN\n"),
    ("changes.csv", "perturbation,A,B\nsgA_1,-2.5,NA\nA+B,-3,1.5\n"),
    ("changes.tsv", "perturbation\tgene\tlog2FC\tp\nA\tA\t-2.5\t0.1\nA\tB\t1.5\t\n"),
    ("endpoints.csv", TABLE),
    ("midas.csv", "TR:c:CellLine,TR:A,TR:Bi,DA:ALL,DV:B\n1,1,0,5,0.5\n1,,1,5,NaN\n"),
    ("prior.sif", "A 1 B\nA -1 and1\nB\t1\tand1\nand1 1 A\n"),
    ("prior.csv", "source,target,sign,required,rule\nA,B,+,yes,\n,A,,,!B\n*,B,,,\n"),
    ("prior.tsv", "tf\tgene\tis_directed\tis_inhibition\tmor\nA\tB\t1\t1\t-0.5\nB\tA\t0\t0\t\n"),
    (
        "problem.toml",
        'species=["A","B"]\ncells=2\nbase=["A & !neighbour:B -> B"]\n[states.s]\nA=[0,1]\nB_0=1\n'
        '[[families]]\nsources=["A"]\ntargets=["B"]\n[[experiments]]\nname="x"\nstart="s"\n'
        'hold={A=1}\nattractor=["s"]\n',
    ),
    (
        "settings.toml",
        'genes=["A","B"]\nkind="endpoint"\nnoise=0.1\ntimeout="2d"\nworking_hours="09:00-17:00"\n'
        'time_zone="UTC"\nthresholds={A=[1,2]}\nprior={A={rule="B"}}\n[conditions]\nx={A=0,B=1}\n',
    ),
    (
        "settings.reagents.toml",
        'genes=["A","B"]\nmax_cost=9\nwell_capacity=50\n[reagents]\nB.on={name="y",guide="g"}\n'
        'A.off={name="x",plate="S1",well="A1",nanolitres=2.5,price=1,stock=100}\n',
    ),
]
SLOW_SAMPLES = [
    ("plate.gen5.txt", GEN5),
    ("screen.txt", "A B\n" + "control 9 8\nsgA_1 0 1\nA+B 1 0.5\n" * 3),
]
"""For the fuzzer alone. A screen's text is its genes, then each cell's label and counts."""


def read(path):
    from ableloop.agent.settings import Settings, read_settings
    from ableloop.logic import read_model, read_problem, read_screen, read_table
    from ableloop.logic.formats.plates.reading import read_results
    from ableloop.logic.formats.prior_lines import PriorFile
    from ableloop.logic.formats.priors import prior_genes, read_prior
    from ableloop.logic.records.levels import settled

    kind = path.name.partition(".")[0]
    if kind == "model":
        network = read_model(path)
        return network.step([[0] * len(network.genes)]).tolist()
    if kind in ("table", "series", "changes"):
        table = read_table(path, time_series=kind == "series")
        return settled(table, range(1, len(table.genes))).observations()
    if kind == "plate":
        return read_results(path, ["A", "B"]).rows
    if kind == "prior":
        return prior_genes(PriorFile(path)), read_prior(path, ["A", "B"])
    if kind == "settings":
        return Settings.of(read_settings(path)).toml().encode()
    if kind == "screen":
        return read_screen(as_h5ad(path)).rows
    return read_problem(path)


def as_h5ad(path):
    """Changing a screen's own bytes would test HDF5's library, and not the reader."""
    import anndata
    import numpy as np

    path.with_suffix(".h5ad").unlink(missing_ok=True)
    with suppress(ValueError):
        genes, *cells = map(str.split, filter(str.strip, path.read_text().splitlines()))
        screen = anndata.AnnData(np.array([cell[1:] for cell in cells], float))
        screen.var_names, screen.obs["perturbation"] = genes, [cell[0] for cell in cells]
        screen.write_h5ad(path.with_suffix(".h5ad"))
    return path.with_suffix(".h5ad")


def main():
    import atheris

    with atheris.instrument_imports(include=["ableloop"]):
        from ableloop.agent import Campaign
        from ableloop.agent.intake.joining import Intake, Terms
        from ableloop.logic import InputError, read_problem, read_screen  # noqa: F401

    flags = [word for word in sys.argv[1:] if word.startswith("-")]
    wanted = tuple(word for word in sys.argv[1:] if word not in flags) or ""
    samples = [sample for sample in SAMPLES + SLOW_SAMPLES if sample[0].startswith(wanted)]

    def one(data):
        path = scratch / samples[data[0] % len(samples) if data else 0][0]
        path.write_bytes(data[1:])
        with suppress(InputError):
            read(path)
            if path.name.startswith("plate"):
                Intake(state, campaign.read(path), Terms("fuzzer"), campaign._archive())

    with tempfile.TemporaryDirectory() as folder:
        scratch, corpus = Path(folder), Path(folder, "corpus")
        campaign = Campaign.create(scratch / "campaign", ["A", "B"])
        campaign.ask()
        state = campaign.journal.current()
        corpus.mkdir()
        for at, (name, text) in enumerate(samples):
            (corpus / name).write_bytes(bytes([at]) + text.encode())
            (scratch / name).write_text(text)
            assert read(scratch / name), name
        atheris.Setup([sys.argv[0], *flags, str(corpus)], one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
