"""Writing a report's rules in the format that a file's extension names."""

from pathlib import Path

from ableloop.logic.bnet import format_bnet
from ableloop.logic.errors import InputError
from ableloop.logic.files import write_atomically
from ableloop.logic.formula import expression_of
from ableloop.logic.report import Report


def export_model(report: Report, path: Path) -> None:
    writers = {".bnet": _bnet, ".json": _json}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: end the name with {' or '.join(writers)} to choose a format.")
    write_atomically(path, writers[path.suffix.lower()](report).encode())


def _json(report: Report) -> str:
    return report.model_dump_json(indent=2) + "\n"


def _bnet(report: Report) -> str:
    remarks = {
        name: f"NOT CERTIFIED ({gene.status}), "
        + ("a best guess" if gene.rule else "no rule; readers will take it for an input")
        for name, gene in report.genes.items()
        if gene.status != "certified"
    }
    remarks |= {
        name: "CERTIFIED ONLY AMONG MONOTONE RULES"
        for name, gene in report.genes.items()
        if gene.monotone and name not in remarks
    }
    expressions = [expression_of(rule) if rule else None for rule in report.rules()]
    return format_bnet(list(report.genes), expressions, remarks)
