"""Reading and writing a model in the format that its file's extension names."""

from os import PathLike
from pathlib import Path

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_bytes, read_users_text, write_atomically
from ableloop.logic.formats.models.aeon import format_aeon, parse_aeon
from ableloop.logic.formats.models.bnet import format_bnet, read_bnet
from ableloop.logic.formats.models.exported import exported_rules
from ableloop.logic.formats.models.graphs import format_graphml, format_sif
from ableloop.logic.formats.models.sbml_reader import parse_sbml
from ableloop.logic.formats.models.sbml_writer import format_sbml
from ableloop.logic.network import Network
from ableloop.logic.records.report import Report

EXPORTS = (".bnet", ".sbml", ".xml", ".aeon", ".sif", ".graphml", ".json")


def read_model(path: str | PathLike[str]) -> Network:
    """SBML-qual, AEON's format, or under any other extension `.bnet`."""
    match (path := Path(path)).suffix.lower():
        case ".sbml" | ".xml":
            return parse_sbml(read_bytes(path), str(path))
        case ".aeon":
            return parse_aeon(read_users_text(path), str(path))
    return read_bnet(path)


def export_model(report: Report, path: str | PathLike[str], guesses: bool = False) -> None:
    """SBML and AEON leave a rule that is not certified unknown, unless `guesses` are wanted."""
    rules = exported_rules(report)
    match (path := Path(path)).suffix.lower():
        case ".bnet":
            remarks = {entry.gene: entry.remark for entry in rules if entry.remark}
            text = format_bnet(list(report.genes), [entry.expression for entry in rules], remarks)
        case ".sbml" | ".xml":
            text = format_sbml(rules, guesses)
        case ".aeon":
            text = format_aeon(rules, guesses)
        case ".sif":
            text = format_sif(rules)
        case ".graphml":
            text = format_graphml(rules)
        case ".json":
            text = report.model_dump_json(indent=2) + "\n"
        case _:
            raise InputError(f"{path}: end the name with one of {', '.join(EXPORTS)}.")
    write_atomically(path, text.encode())
