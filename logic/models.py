"""Reading and writing a model in the format that its file's extension names."""

from os import PathLike
from pathlib import Path

from ableloop.logic.aeon import format_aeon, parse_aeon
from ableloop.logic.bnet import format_bnet, read_bnet
from ableloop.logic.drafts import drafts_of
from ableloop.logic.errors import InputError
from ableloop.logic.files import read_bytes, read_text, write_atomically
from ableloop.logic.graphs import format_graphml, format_sif
from ableloop.logic.network import Network
from ableloop.logic.report import Report
from ableloop.logic.sbml import format_sbml, parse_sbml

EXPORTS = (".bnet", ".sbml", ".xml", ".aeon", ".sif", ".graphml", ".json")


def read_model(path: str | PathLike[str]) -> Network:
    """SBML-qual, AEON's format, or under any other extension `.bnet`."""
    match (path := Path(path)).suffix.lower():
        case ".sbml" | ".xml":
            return parse_sbml(read_bytes(path), str(path))
        case ".aeon":
            return parse_aeon(read_text(path), str(path))
    return read_bnet(path)


def export_model(report: Report, path: str | PathLike[str], guesses: bool = False) -> None:
    """SBML and AEON leave a rule that is not certified unknown, unless `guesses` are wanted."""
    drafts = drafts_of(report)
    match (path := Path(path)).suffix.lower():
        case ".bnet":
            remarks = {draft.gene: draft.remark for draft in drafts if draft.remark}
            text = format_bnet(list(report.genes), [draft.expression for draft in drafts], remarks)
        case ".sbml" | ".xml":
            text = format_sbml(drafts, guesses)
        case ".aeon":
            text = format_aeon(drafts, guesses)
        case ".sif":
            text = format_sif(drafts)
        case ".graphml":
            text = format_graphml(drafts)
        case ".json":
            text = report.model_dump_json(indent=2) + "\n"
        case _:
            raise InputError(f"{path}: end the name with one of {', '.join(EXPORTS)}.")
    write_atomically(path, text.encode())
