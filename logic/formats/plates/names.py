"""Wells, plates and genes, as cells, captions and the names of files spell them."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ableloop.logic.errors import InputError
from ableloop.logic.genes import GeneFinder
from ableloop.logic.records.results import Spot

ISSUED_PLATE = re.compile(r"P\d+")
_WELL = re.compile(r"(?:(P\d+)[:_ -])?([A-P])[ -]?0*(\d\d?)", re.I)
_PLATE = re.compile(r"(?:PLATE)?[ _-]*P?0*(\d+)(?:\.0)?", re.I)
_ID = re.compile(r"(?<![^\W_])Q\d{3,}(?:-\d+)?(?!\d)", re.I)
_MENTION = re.compile(r"(?<![^\W_])(?:plate[ _-]*P?|P)0*(\d+)(?![^\W_])", re.I)
_SHORT = 2  # a word this short, such as `a`, is a gene only in the gene's own case


def spot_of(plate: str = "", well: str = "", sample: str = "") -> Spot:
    """In the campaign's spelling: `P1`, `A07`, `Q0007`. Other text is kept as it is."""
    plate, well, sample = plate.strip(), well.strip(), sample.strip()
    if (place := _WELL.fullmatch(sample)) and place[1]:
        well, sample = sample, ""
    plate = plate_of(plate)
    if (found := _WELL.fullmatch(well)) and plate in ("", plate_of(found[1] or plate)):
        plate, well = plate_of(found[1] or plate), f"{found[2].upper()}{int(found[3]):02}"
    return Spot(plate, well, named[0].upper() if (named := _ID.search(sample)) else sample)


def is_id(sample: str) -> bool:
    return bool(_ID.fullmatch(sample))


def plate_of(text: str) -> str:
    return f"P{found[1]}" if (found := _PLATE.fullmatch(text.strip())) else text.strip()


def plates_in(text: str, genes: Sequence[str]) -> set[str]:
    """Those that a caption or a file's name mentions. A gene such as P53 is no plate."""
    folded = {gene.casefold() for gene in genes}
    return {f"P{m[1]}" for m in _MENTION.finditer(text) if m[0].casefold() not in folded}


def stated_plates(title: str, genes: Sequence[str]) -> set[str]:
    """Instruments call the first plate of any run `Plate 1`, so here only `P1` counts."""
    return plates_in(re.sub(r"plate[ _-]*\d+", "", title, flags=re.I), genes)


def without_plates(text: str, genes: Sequence[str]) -> str:
    kept = _MENTION.sub(lambda found: "" if plates_in(found[0], genes) else found[0], text)
    return kept.strip(" ,:;_-")


def gene_called(name: str, find: GeneFinder) -> int | None:
    with suppress(InputError):
        return find(name.strip())
    return None


def genes_in(text: str, genes: Sequence[str]) -> set[int]:
    """Those that a caption or a file's name mentions. Of `IL` and `IL-6`, the longer counts."""
    if text in genes:
        return {genes.index(text)}
    spans = {
        (at, *found.span())
        for at, gene in enumerate(genes)
        if gene.casefold() in text.casefold()
        for found in re.finditer(
            rf"(?<![^\W_]){re.escape(gene)}(?![^\W_])", text, re.I if len(gene) > _SHORT else 0
        )
    }
    return {
        at
        for at, start, end in spans
        if not any(a <= start and end <= b and b - a > end - start for _, a, b in spans)
    }
