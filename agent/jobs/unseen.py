"""How well a simulated campaign's rules foretell experiments that its lab could have run."""

import numpy as np

from ableloop.agent.campaign import Campaign
from ableloop.agent.snapshot import situation_of
from ableloop.logic.accuracy import values_right
from ableloop.logic.comparison import places_in
from ableloop.logic.network import Network
from ableloop.logic.records.observations import UNKNOWN, Values, values_of
from ableloop.protocols.choice import protocol_of

_DRAWS = 200


def right_when_unseen(campaign: Campaign, truth: Network) -> float:
    """The share of values. Where every experiment that is drawn has been run, those count."""
    settings, rng = campaign.settings, np.random.default_rng(campaign.settings.seed)
    drawn, columns = _experiments(campaign), list(places_in(truth, campaign.genes).values())
    starts, held = np.full((2, len(drawn), len(truth.genes)), UNKNOWN, np.int8)
    starts[:, columns], held[:, columns] = drawn[:, 0], drawn[:, 1]
    starts = np.where(starts == UNKNOWN, rng.integers(0, 2, starts.shape, np.int8), starts)
    if settings.kind == "step":
        return values_right(campaign.status(), truth, starts, None, rng)
    held = np.where(np.isin(truth.genes, settings.inputs), starts, held)
    return values_right(campaign.status(), truth, starts, held, rng)


def _experiments(campaign: Campaign) -> Values:
    """Shape (experiments, 2, genes): each one's start and holds."""
    state, settings = campaign.journal.current(), campaign.settings
    situation = situation_of(state, settings, campaign.journal.clock(), None)
    bench, genes = protocol_of(settings).bench(situation), len(state.genes)
    drawn = [
        (one.state, np.where(np.isin(range(genes), one.held or ()), one.state, UNKNOWN))
        for one in filter(None, (bench.drawn() for _ in range(_DRAWS)))
    ]
    experiments = np.array(drawn, np.int8).reshape(-1, 2, genes)
    run = {
        values_of([asked.before, asked.held or "?" * genes], genes).tobytes()
        for asked in state.requests.values()
    }
    unseen = np.array([one.tobytes() not in run for one in experiments], bool)
    return experiments[unseen] if unseen.any() else experiments
