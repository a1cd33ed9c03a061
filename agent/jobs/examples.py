"""The examples that ship with the package."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.models.bnet import parse_bnet
from ableloop.logic.formats.tables.grids import write_grid
from ableloop.logic.network import Network

_SCREEN_SIZE = 200


def example_model(name: str) -> Network:
    return parse_bnet(_bundled(f"{name}.bnet").decode(), name)


def write_example(name: str, folder: Path) -> list[Path]:
    """The files of an example. A table of random experiments is simulated from its model."""
    examples: dict[str, dict[str, str | None]] = {
        "cell-cycle": {"model.bnet": "cell-cycle.bnet", "observations.csv": None},
        "signalling": {"system.bnet": "signalling.bnet", "settings.toml": "signalling.toml"},
        "segment-polarity": {"problem.toml": "segment-polarity.toml"},
    }
    if name not in examples:
        raise InputError(f"There is no example {name!r}. Choose from: {', '.join(examples)}.")
    sources = {folder / written: source for written, source in examples[name].items()}
    for path in filter(Path.exists, sources):
        raise InputError(f"{path} already exists. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, source in sources.items():
        if source:
            write_atomically(path, _bundled(source))
        else:
            _write_screen(path, example_model(name))
    return list(sources)


def _write_screen(path: Path, network: Network) -> None:
    before = np.random.default_rng(0).integers(0, 2, (_SCREEN_SIZE, len(network.genes)))
    header = [f"{part}:{gene}" for part in ("before", "after") for gene in network.genes]
    write_grid(path, [header, *np.c_[before, network.step(before)].tolist()])


def _bundled(name: str) -> bytes:
    return (files("ableloop.agent") / "examples" / name).read_bytes()
