"""The text exports of plate readers, through allotropy."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.formats.plates.names import spot_of, stated_plates, without_plates
from ableloop.logic.formats.plates.readouts import PlateFile, Readout
from ableloop.logic.formats.tables.numbers import Typed

_SIGNATURES = {
    ("Gen5", "AGILENT_GEN5"): re.compile(r"\s*Software Version\t"),
    ("SoftMax Pro", "MOLDEV_SOFTMAX_PRO"): re.compile(r"\s*##BLOCKS="),
}
_STEP = re.compile(r"\t([^\t:\r\n]+):([\d,/]+)[\r\n]")
_MODES = ("absorbance", "fluorescence", "luminescence")
_WAVELENGTHS = ("excitation wavelength setting", "detector wavelength setting")
_Document = dict[str, Any]
"""A part of the Allotrope Simple Model, the form into which allotropy turns every export."""


def read_export(text: str, genes: Sequence[str]) -> PlateFile | None:
    """None if it is not a plate reader's export."""
    for (software, vendor), signature in _SIGNATURES.items():
        if signature.match(text):
            text = "\n".join(line.rstrip(" ") for line in re.split(r"\r\n?|\n", text))
            return _file_of(_converted(text, software, vendor), _step_names(text), genes)
    return None


def _converted(text: str, software: str, vendor: str) -> _Document:
    with needs_extra("instruments"):
        from allotropy.to_allotrope import allotrope_from_io
    try:
        with warnings.catch_warnings(action="ignore"):  # about settings that it does not know
            model = allotrope_from_io(
                io.BytesIO(text.encode()), "export.txt", vendor, encoding="utf-8"
            )
        return dict(model["plate reader aggregate document"])
    except Exception as error:  # a damaged export may fail anywhere in its parser
        raise InputError(
            f"it cannot be read as an export of {software} ({str(error)[:200]}). "
            "Export it again, or copy its grid of values into a file of its own."
        ) from None


def _step_names(text: str) -> dict[str, str]:
    """By wavelength. Gen5 ends a row with its read's name, as in `TF:450`: allotropy drops it."""
    names: dict[str, set[str]] = {}
    for name, filters in _STEP.findall(text):
        names.setdefault(re.sub(r"/\d+", "", filters).replace(",", "/"), set()).add(name)
    return {wavelengths: found.pop() for wavelengths, found in names.items() if len(found) == 1}


def _file_of(export: _Document, steps: dict[str, str], genes: Sequence[str]) -> PlateFile:
    file = PlateFile()
    reads = [
        read
        for well in export["plate reader document"]
        for read in well["measurement aggregate document"]["measurement document"]
    ]
    several = len({read["sample document"].get("well plate identifier") for read in reads}) > 1
    for read in reads:
        file.add_read(_readout(read, several, steps, genes))
    derived = export.get("calculated data aggregate document", {})
    names = (one["calculated data name"] for one in derived.get("calculated data document", ()))
    file.skipped += [(f"values of {n!r}", "worked out by the reader") for n in dict.fromkeys(names)]
    return file


def _readout(
    read: _Document, several: bool, steps: dict[str, str], genes: Sequence[str]
) -> Readout:
    """Its channel is the wavelength, after whatever the user called the plate and the read."""
    sample = read["sample document"]
    title = sample.get("well plate identifier", "")
    plates = stated_plates(title, genes)
    plate = plates.pop() if len(plates) == 1 else ""
    spot = spot_of(plate, sample["location identifier"], sample.get("sample identifier", ""))
    title = title if several and not spot.plate else without_plates(title, genes)
    mode = next((mode for mode in _MODES if mode in read), "")
    errors = read.get("error aggregate document", {}).get("error document", ())
    faults = [one["error"] for one in errors if one.get("error feature", mode).lower() == mode]
    if not (mode or errors):
        raise InputError("it holds a kinetic run or a spectrum. Export one value for each well.")
    cell = (faults or [Typed(read[mode]["value"]) if mode else errors[0]["error"]])[0]
    light = "/".join(_wavelengths(read))
    channel = " ".join(filter(None, (title, steps.get(light), light or mode)))
    return Readout(f"well {spot.well}", spot, channel, cell)


def _wavelengths(read: _Document) -> Iterator[str]:
    for control in read["device control aggregate document"]["device control document"]:
        yield from (f"{control[name]['value']:g}" for name in _WAVELENGTHS if name in control)
