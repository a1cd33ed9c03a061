"""The signed regulatory graph, as SIF and as GraphML."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ableloop.logic.formats.models.exported import ExportedRule

_SIGNS = {"+": "1", "-": "-1", "?": "0"}


def format_sif(rules: Sequence[ExportedRule]) -> str:
    """Tabs divide the words, so any name can stand. A `?` marks an edge that is not certified."""
    edges = [(r, sign, entry) for entry in rules for r, sign in entry.signs.items()]
    lines = [
        f"{rules[r].gene}\t{_SIGNS[sign]}{'?' * (not to.certified)}\t{to.gene}"
        for r, sign, to in edges
    ]
    sources = {regulator for regulator, _, _ in edges}
    lines += [entry.gene for at, entry in enumerate(rules) if not entry.signs and at not in sources]
    return "\n".join(lines) + "\n"


def format_graphml(rules: Sequence[ExportedRule]) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = {"remark": ("node", "string"), "sign": ("edge", "int"), "certified": ("edge", "boolean")}
    for key, (owner, kind) in keys.items():
        SubElement(root, "key", {"id": key, "for": owner, "attr.name": key, "attr.type": kind})
    graph = SubElement(root, "graph", edgedefault="directed")
    for entry in rules:
        node = SubElement(graph, "node", id=entry.gene)
        SubElement(node, "data", key="remark").text = entry.remark or "certified"
    for entry in rules:
        for regulator, sign in entry.signs.items():
            edge = SubElement(graph, "edge", source=rules[regulator].gene, target=entry.gene)
            SubElement(edge, "data", key="sign").text = _SIGNS[sign]
            SubElement(edge, "data", key="certified").text = str(entry.certified).lower()
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
