"""The examples that ship with the package."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from ableloop.logic.bnet import parse_bnet
from ableloop.logic.errors import InputError
from ableloop.logic.files import write_atomically
from ableloop.logic.grids import write_grid
from ableloop.logic.network import Network

EXAMPLES = ("cell-cycle",)
_SCREEN_SIZE = 200


def example_model(name: str) -> Network:
    return parse_bnet(_model_text(name), name)


def write_example(name: str, folder: Path) -> list[Path]:
    """The model, and a table of random experiments simulated from it."""
    network = example_model(name)
    model, table = paths = [folder / "model.bnet", folder / "observations.csv"]
    for path in paths:
        if path.exists():
            raise InputError(f"{path} already exists. Choose another folder.")
    before = np.random.default_rng(0).integers(0, 2, (_SCREEN_SIZE, len(network.genes)))
    header = [f"{part}:{gene}" for part in ("before", "after") for gene in network.genes]
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(model, _model_text(name).encode())
    write_grid(table, [header, *np.c_[before, network.step(before)].tolist()])
    return paths


def _model_text(name: str) -> str:
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name!r}. Choose from: {', '.join(EXAMPLES)}.")
    return (files("ableloop.agent") / "examples" / f"{name}.bnet").read_text("utf-8")
