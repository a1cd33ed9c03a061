"""A gene with three levels as two Boolean genes: `G` is on unless it is low, and `G:high` is on
only when it is high. Both are read from the one level, and held by the one reagent.
"""

from collections.abc import Iterable, Sequence

HIGH = ":high"


def high_bits(genes: Sequence[str]) -> dict[int, int]:
    """For each gene that has three levels, the position of its second half."""
    highs = {name.removesuffix(HIGH): at for at, name in enumerate(genes) if name.endswith(HIGH)}
    return {at: highs[name] for at, name in enumerate(genes) if name in highs} if highs else {}


def measured(genes: Sequence[str]) -> tuple[str, ...]:
    """The genes as a lab knows them, each once."""
    highs = set(high_bits(genes).values())
    return tuple(name for at, name in enumerate(genes) if at not in highs)


def with_high_bits(genes: Sequence[str], three_level: Iterable[int]) -> tuple[str, ...]:
    """Those that are new go last, so that no gene moves."""
    return tuple(dict.fromkeys([*genes, *(genes[at] + HIGH for at in three_level)]))
