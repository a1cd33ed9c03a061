"""Fuzz the parsers with atheris: `python -m tests.fuzz -max_total_time=60`.

The first byte chooses a reader. Whatever the rest is, it may only succeed or raise InputError.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

BNET = 'targets, factors\n# a stands for "a-1"\na, b & !(c | 0)\n"x y", a\n'
TABLE = "id,kind,before:A,before:B,hold:A,after:A,after:B\nx,endpoint,0,1,,1,0.5\ny,,on,,1,0,\n"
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
    ("endpoints.csv", TABLE),
    ("midas.csv", "TR:c:CellLine,TR:A,TR:Bi,DA:ALL,DV:B\n1,1,0,5,0.5\n1,,1,5,NaN\n"),
    ("prior.sif", "A 1 B\nA -1 and1\nB\t1\tand1\nand1 1 A\n"),
    ("prior.csv", "source,target,sign,required,rule\nA,B,+,yes,\n,A,,,!B\n*,B,,,\n"),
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
]


def read(path):
    from ableloop.agent.settings import Settings, read_settings
    from ableloop.logic import read_model, read_problem, read_table
    from ableloop.logic.formats.plates.reading import read_results
    from ableloop.logic.formats.prior_lines import PriorFile
    from ableloop.logic.formats.priors import prior_genes, read_prior
    from ableloop.logic.records.levels import settled

    if path.stem == "model":
        network = read_model(path)
        return network.step([[0] * len(network.genes)]).tolist()
    if path.stem in ("table", "series"):
        table = read_table(path, time_series=path.stem == "series")
        return settled(table, range(1, len(table.genes))).observations()
    if path.stem == "plate":
        return read_results(path, ["A", "B"]).rows
    if path.stem == "prior":
        return prior_genes(PriorFile(path)), read_prior(path, ["A", "B"])
    if path.stem == "settings":
        return Settings.of(read_settings(path)).toml().encode()
    return read_problem(path)


def main():
    import atheris

    with atheris.instrument_imports(include=["ableloop"]):
        from ableloop.agent import settings  # noqa: F401
        from ableloop.logic import InputError, models, problems  # noqa: F401

    def one(data):
        path = scratch / SAMPLES[data[0] % len(SAMPLES) if data else 0][0]
        path.write_bytes(data[1:])
        with suppress(InputError):
            read(path)

    with tempfile.TemporaryDirectory() as folder:
        scratch, corpus = Path(folder), Path(folder, "corpus")
        corpus.mkdir()
        for at, (name, text) in enumerate(SAMPLES):
            (corpus / name).write_bytes(bytes([at]) + text.encode())
        atheris.Setup([*sys.argv, str(corpus)], one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
