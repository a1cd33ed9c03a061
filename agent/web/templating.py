"""Filling in the templates. Whatever is not marked as HTML is escaped."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from ableloop.agent.views.agreement import agreement, caution
from ableloop.agent.views.counting import counted
from ableloop.agent.web import plate_maps
from ableloop.agent.web.links import Links
from ableloop.logic.records.wording import MEANINGS, PURPOSES
from ableloop.store.state import State

Context = dict[str, Any]
_Item = TypeVar("_Item")


class Paging(NamedTuple):
    page: int = 1
    pages: int = 1


def paged(items: Sequence[_Item], page: int, size: int) -> tuple[Sequence[_Item], Paging]:
    """A page past the end gives the last one."""
    pages = max(1, -(-len(items) // size))
    page = min(page, pages)
    return items[(page - 1) * size : page * size], Paging(page, pages)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("ableloop.agent.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "dots": plate_maps.dots, "runs": plate_maps.runs}
    templates.filters |= {"agreement": agreement, "caution": caution}
    templates.globals |= {"meanings": MEANINGS, "purposes": PURPOSES}
    return templates


def render(name: str, title: str, context: Context) -> str:
    """It reads nothing, so a page can be shown even where there is no log to read."""
    bare = {"title": title, "section": name, "live": True, "links": Links(State()), "at": ""}
    bare |= {"head": None, "round": 0, "troubles": [], "stamp": ""}
    return _templates().get_template(f"{name}.html").render(bare | context)
