"""Gene names: free text at the edges, positions in a list everywhere inside."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from ableloop.logic.errors import InputError

MAX_GENES = 100_000
MAX_NAME_LENGTH = 500


def checked_genes(genes: Iterable[str]) -> tuple[str, ...]:
    """Return the names, or refuse a list whose names would not survive a file."""
    if isinstance(genes, str):
        raise InputError(f"Genes must be a list of names, not the single text {genes!r}.")
    if not isinstance(genes, Iterable):
        raise InputError(f"Genes must be a list of names, not {genes!r}.")
    names = tuple(genes)
    if not 1 <= len(names) <= MAX_GENES:
        raise InputError(f"Give between 1 and {MAX_GENES:,} genes, not {len(names):,}.")
    for name in names:
        if not isinstance(name, str) or not name or name != name.strip() or not name.isprintable():
            raise InputError(
                f"{name!r} is not a gene name. Use printable text with no space at either end."
            )
        if len(name) > MAX_NAME_LENGTH:
            raise InputError(f"Shorten {name[:30]!r}... to {MAX_NAME_LENGTH} characters.")
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(f"Gene {repeated!r} is listed twice. Give each gene its own name.")
    return tuple(map(str, names))


class GeneFinder:
    """Finds a campaign's gene by its name in a header. Case is ignored only if that is safe."""

    def __init__(self, genes: Sequence[str]) -> None:
        self._positions = {gene: at for at, gene in enumerate(genes)}
        self._folded: dict[str, list[str]] = {}
        for gene in genes:
            self._folded.setdefault(gene.casefold(), []).append(gene)

    def __call__(self, name: str) -> int:
        alike = [name] if name in self._positions else self._folded.get(name.casefold(), [])
        if len(alike) == 1:
            return self._positions[alike[0]]
        guesses = alike or get_close_matches(name, self._positions, 1)
        remedy = f"Did you mean {' or '.join(guesses)}?" if guesses else "Remove or rename it."
        raise InputError(f"{name!r} is not one of the genes. {remedy}")
