"""Campaigns that carry their own oracle: a model to simulate, or a table to replay."""

from pathlib import Path
from typing import Any

from ableloop.agent.campaign import Campaign, PathName
from ableloop.agent.folder import SETTINGS_FILE, existing_log, stored_settings
from ableloop.agent.settings import Settings
from ableloop.logic.bnet import format_bnet, read_bnet
from ableloop.logic.errors import InputError
from ableloop.logic.files import read_bytes
from ableloop.logic.network import Network
from ableloop.logic.tables import read_table
from ableloop.oracles.replay import Replay
from ableloop.oracles.simulator import MODEL_FILE


def simulated(path: PathName, model: Network | PathName, **settings: Any) -> Campaign:
    """Create, or resume, a campaign that a model answers. The folder keeps a copy of the model."""
    if isinstance(model, Network):
        network, content = model, format_bnet(model.genes, model.expressions).encode()
    else:
        network, content = read_bnet(model), read_bytes(Path(model))
    return _started(
        Path(path), network.genes, MODEL_FILE, content, {**settings, "oracle": "simulator"}
    )


def replayed(
    path: PathName, table: PathName, *, time_series: bool = False, **settings: Any
) -> Campaign:
    """Create, or resume, a campaign that a recorded table answers. The folder keeps a copy of it."""
    genes = Replay(read_table(table, time_series=time_series)).table.genes
    name = f"oracle/table{Path(table).suffix.lower()}"
    settings |= {"oracle": "replay", "oracle_options": {"table": name, "time_series": time_series}}
    return _started(Path(path), tuple(genes), name, read_bytes(Path(table)), settings)


def _started(
    path: Path, genes: tuple[str, ...], name: str, content: bytes, settings: dict[str, Any]
) -> Campaign:
    if tuple(settings.pop("genes", genes)) != genes:
        raise InputError("The settings list other genes than the model or table. Leave them out.")
    if (log := existing_log(path)) is None:
        return Campaign.create(path, genes, files={name: content}, **settings)
    campaign = Campaign(path.absolute(), log)
    try:
        if not (path / name).is_file() or read_bytes(path / name) != content:
            raise InputError(f"{path} holds a campaign on something else. Choose another folder.")
        check_unchanged(campaign, settings)
    except InputError:
        campaign.close()
        raise
    return campaign


def check_unchanged(campaign: Campaign, settings: dict[str, Any]) -> None:
    """Settings that are given on resuming must be the campaign's own, or they would be ignored."""
    stored = stored_settings(campaign.path) or campaign.settings
    given = Settings.of({**stored.model_dump(), **settings})
    for name in settings:
        if getattr(given, name) != getattr(stored, name):
            raise InputError(
                f"{campaign.path} already has another `{name}`. Leave the option out to resume, "
                f"edit {SETTINGS_FILE}, or choose another folder."
            )
