"""What a real lab can do: start from a named condition, and force a few genes."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ableloop.inference.kernels import Counts
from ableloop.logic.records.observations import UNKNOWN, Values, values_of
from ableloop.logic.records.queries import Request
from ableloop.logic.three_levels import high_bits
from ableloop.protocols.design import Design

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Limits:
    """`forceable[literal]` says that a gene can be forced to that value; `pairs` cannot both be."""

    starts: Values
    max_forced: int
    forceable: Flags
    pairs: Counts
    inputs: Flags
    """The genes that are set freely, whatever the condition and `max_forced`."""

    @classmethod
    def of(cls, design: Design) -> "Limits":
        genes, at = design.genes, {name: at for at, name in enumerate(design.genes)}
        forceable = np.ones((2, len(genes)), bool)
        forceable[0, [at[name] for name in design.only_on + design.unforceable]] = False
        forceable[1, [at[name] for name in design.only_off + design.unforceable]] = False
        forceable[:, list(high_bits(genes).values())] = False
        return cls(
            np.array(
                [[state.get(g, UNKNOWN) for g in genes] for state in design.conditions.values()],
                np.int8,
            ),
            len(genes) if design.max_forced is None else min(design.max_forced, len(genes)),
            forceable.ravel(),
            np.array([(at[a], at[b]) for a, b in design.forbidden_pairs], np.int64).reshape(-1, 2),
            np.isin(genes, design.inputs),
        )

    def within_reach(self, contexts: Counts, condition: int) -> tuple[Flags, Flags, Counts]:
        """From one condition: which contexts can be set up, which genes could then be forced as
        well (shape (contexts, genes)), and how many more.
        """
        start, genes = self.starts[condition], self.starts.shape[1]
        rows, places = np.nonzero(contexts >= 0)
        values, members = np.divmod(contexts[rows, places], genes)
        forced, fixed = np.zeros((2, len(contexts), genes), bool)
        forced[rows, members], fixed[rows, members] = values != start[members], True
        forced &= ~self.inputs
        movable = ~self.inputs & self.forceable[(start != 1) * genes + np.arange(genes)]
        spare = self.max_forced - forced.sum(axis=1)
        excluded = np.zeros_like(forced)
        for a, b in self.pairs.tolist():
            excluded[:, a] |= forced[:, b]
            excluded[:, b] |= forced[:, a]
        possible = (spare >= 0) & ~(forced & (excluded | ~movable)).any(axis=1)
        return possible, movable & ~excluded & ~fixed & (possible & (spare > 0))[:, None], spare

    def forbids(self, genes: Collection[int]) -> bool:
        return any(a in genes and b in genes for a, b in self.pairs.tolist())

    def allows(self, request: Request, conditions: list[str]) -> bool:
        """Whether the request can be carried out as it is worded."""
        if request.condition not in conditions:
            return False
        condition = conditions.index(request.condition)
        (state,) = values_of([request.before], self.starts.shape[1])
        if request.kind == "endpoint":
            held = list(request.forced)
            settable = self.forceable.reshape(2, -1)[state[held], held].all()
            same = not np.delete((state != self.starts[condition]) & ~self.inputs, held).any()
            return bool(
                same and settable and len(held) <= self.max_forced and not self.forbids(held)
            )
        context = state.astype(np.int64) * len(state) + np.arange(len(state))
        forced = tuple(np.flatnonzero((state != self.starts[condition]) & ~self.inputs).tolist())
        return forced == request.forced and bool(self.within_reach(context[None], condition)[0][0])

    def reachable(self, contexts: Counts) -> Flags:
        """Shape (contexts, literals): whether some feasible state has both."""
        genes = self.starts.shape[1]
        reached = np.zeros((len(contexts), 2, genes), bool)
        anyhow = np.zeros(len(contexts), bool)
        for condition, start in enumerate(self.starts.astype(bool)):
            possible, free, _ = self.within_reach(contexts, condition)
            reached[:, 0] |= np.where(start, free, possible[:, None])
            reached[:, 1] |= np.where(start, possible[:, None], free)
            anyhow |= possible
        reached[:, :, self.inputs] = anyhow[:, None, None]
        flat = reached.reshape(len(contexts), 2 * genes)
        rows, places = np.nonzero(contexts >= 0)
        own = contexts[rows, places]
        flat[rows, own], flat[rows, (own + genes) % (2 * genes)] = anyhow[rows], False
        return flat
