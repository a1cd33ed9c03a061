"""Run by the Python that has Opentrons: simulates protocols, and prints what each one did."""

import json
import sys
from pathlib import Path

from opentrons.simulate import simulate


def steps(path):
    with Path(path).open() as protocol:
        log, _ = simulate(protocol, path)
    for payload in (entry["payload"] for entry in log):
        if payload["text"].startswith(("Aspirating", "Dispensing")):
            well = payload["location"].labware.as_well()
            yield payload["text"].split()[0], well.parent.name, well.well_name, payload["volume"]
        else:
            yield payload["text"].split()[0], None, None, None


print(json.dumps([list(steps(path)) for path in sys.argv[1:]]))
