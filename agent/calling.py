"""From a table as it was read to observations whose levels are called off, on or unknown."""

from typing import NamedTuple

from ableloop.agent.settings import Settings
from ableloop.logic.records.levels import settled
from ableloop.logic.records.observations import Observation
from ableloop.logic.records.results import Results
from ableloop.logic.records.thresholds import Threshold, decided, thresholds_for


class Called(NamedTuple):
    observations: list[Observation]
    thresholds: dict[int, Threshold]


def called(table: Results, settings: Settings) -> Called:
    choices = settings.threshold_choices()
    table = settled(table, choices)
    records = table.observations()
    thresholds = thresholds_for(records, choices, table.thresholds)
    return Called([decided(seen, thresholds) for seen in records], thresholds)
