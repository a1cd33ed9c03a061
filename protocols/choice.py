"""Which protocol a design asks for."""

from ableloop.protocols.base import Protocol
from ableloop.protocols.default import Default
from ableloop.protocols.design import Design
from ableloop.protocols.paper import Paper
from ableloop.protocols.steady import Steady


def protocol_of(design: Design) -> Protocol:
    if design.kind == "endpoint":
        return Steady()
    return Paper() if design.protocol == Paper.name else Default()
