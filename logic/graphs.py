"""The signed regulatory graph, as SIF and as GraphML."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ableloop.logic.drafts import Draft

_SIGNS = {"+": "1", "-": "-1", "?": "0"}


def format_sif(drafts: Sequence[Draft]) -> str:
    """Tabs divide the words, so any name can stand. A `?` marks an edge that is not certified."""
    edges = [(r, sign, draft) for draft in drafts for r, sign in draft.signs.items()]
    lines = [
        f"{drafts[r].gene}\t{_SIGNS[sign]}{'?' * (not to.certified)}\t{to.gene}"
        for r, sign, to in edges
    ]
    sources = {regulator for regulator, _, _ in edges}
    lines += [
        draft.gene for at, draft in enumerate(drafts) if not draft.signs and at not in sources
    ]
    return "\n".join(lines) + "\n"


def format_graphml(drafts: Sequence[Draft]) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = {"remark": ("node", "string"), "sign": ("edge", "int"), "certified": ("edge", "boolean")}
    for key, (owner, kind) in keys.items():
        SubElement(root, "key", {"id": key, "for": owner, "attr.name": key, "attr.type": kind})
    graph = SubElement(root, "graph", edgedefault="directed")
    for draft in drafts:
        node = SubElement(graph, "node", id=draft.gene)
        SubElement(node, "data", key="remark").text = draft.remark or "certified"
    for draft in drafts:
        for regulator, sign in draft.signs.items():
            edge = SubElement(graph, "edge", source=drafts[regulator].gene, target=draft.gene)
            SubElement(edge, "data", key="sign").text = _SIGNS[sign]
            SubElement(edge, "data", key="certified").text = str(draft.certified).lower()
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
