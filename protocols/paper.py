"""Algorithm 1 of Phua and Ten, for comparison: two audits, and a query for each missing row."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ableloop.inference.evidence.columns import row_contexts
from ableloop.inference.kernels import Counts
from ableloop.protocols.audits.errors import Variation
from ableloop.protocols.audits.one_regulator import SwapOne
from ableloop.protocols.audits.trial import TwoRounds
from ableloop.protocols.base import Protocol
from ableloop.protocols.benches.base import Bench, Planned
from ableloop.protocols.planning.demands import Demands, any_state
from ableloop.protocols.planning.queries import SMALL_ROUND, for_unread_genes, screen
from ableloop.protocols.planning.repeats import with_repeats
from ableloop.protocols.situation import Situation

_WARM_START = 50  # their smallest
_ROUND = 75  # the cap of their Table 9


class Paper(Protocol):
    name = "paper"
    audits = SwapOne, Variation, TwoRounds

    def first_size(self, situation: Situation) -> int:
        return _WARM_START

    def first_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]:
        return screen(bench)

    def later_round(self, situation: Situation, bench: Bench) -> Iterator[Planned]:
        queries = with_repeats(situation, bench, self._one_row_each(situation, bench))
        return islice(queries, situation.design.round_size or _ROUND)

    def _one_row_each(self, situation: Situation, bench: Bench) -> Iterator[Planned]:
        """Each query sets one row of the pool, and the other genes at random."""
        pool, pending = list(self._pool(situation, bench)), situation.outstanding.pending
        asked = False
        for at in bench.rng.permutation(len(pool)):
            context, why = pool[at]
            values, genes = np.divmod(context, situation.genes)
            expected = (pending[:, genes] == values).all(axis=1).any()
            if not expected and (choice := bench.within(context)) is not None:
                asked = True
                yield Planned(choice, why)
        if not asked and not len(pending):
            yield from for_unread_genes(situation, bench)
            unstable = (g for g, f in enumerate(situation.findings) if "stability" in f.awaiting)
            if any(
                self.review(situation, g).audit(TwoRounds).wants().fresh_states for g in unstable
            ):
                yield from islice(screen(bench, "Confirms the rules on a fresh state"), SMALL_ROUND)

    def _pool(self, situation: Situation, bench: Bench) -> Iterator[tuple[Counts, str]]:
        genes, names = situation.genes, situation.design.genes
        for gene, found in enumerate(situation.findings):
            if not found.unsettled or gene in situation.silent or not (rule := found.rule):
                continue
            contexts = row_contexts(rule, np.array(found.missing_rows, np.int64), genes)
            why = f"Fills in the truth table of {names[gene]}"
            if "swap-one" in found.awaiting:
                _, added, row, value = self.review(situation, gene).audit(SwapOne).rivals()[0]
                contexts = np.c_[row_contexts(rule, np.array([row]), genes), value * genes + added]
                why = f"Decides between rival rules for {names[gene]}"
            demands = bench.attainable(Demands.of(gene, contexts, any_state(contexts, genes)))
            yield from ((context, why) for context in contexts[demands.want.any(axis=1)])
