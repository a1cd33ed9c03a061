"""Campaigns that carry their own oracle: a model to simulate, or a table to replay."""

from pathlib import Path
from typing import Any

from ableloop.agent.campaign import Campaign
from ableloop.agent.folder import SETTINGS_FILE, existing_log, stored_settings
from ableloop.agent.reading import PathName
from ableloop.agent.settings import Settings
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_bytes
from ableloop.logic.formats.models.bnet import format_bnet
from ableloop.logic.formats.models.by_extension import read_model
from ableloop.logic.formats.tables.experiments import read_table
from ableloop.logic.network import Network
from ableloop.logic.records.calls import Assay
from ableloop.logic.records.observations import is_at_rest
from ableloop.oracles.replay import Replay
from ableloop.oracles.simulator import MODEL_FILE, Simulator


def simulated(path: PathName, truth: Network | PathName | None = None, **settings: Any) -> Campaign:
    """Create, or resume, a campaign that a model answers. The folder keeps a copy of the model.

    `oracle_options` are the simulator's flaws. By default it is exactly as noisy as `noise` states.
    A `model` is one to test against the truth. With no truth, it is the truth itself.
    """
    if (truth := truth or settings.pop("model", None)) is None:
        raise InputError("Give the model that is to answer the queries.")
    network = truth if isinstance(truth, Network) else read_model(truth)
    content = format_bnet(network.genes, network.expressions).encode()
    flaws = dict(settings.pop("oracle_options", {}))
    _check_options(network.genes, "simulator", flaws)
    genes = Simulator(network, **flaws).genes
    if (log := existing_log(Path(path))) is not None:
        log.close()
        stored = stored_settings(Path(path))
        flaws = (stored.oracle_options if stored else {}) | flaws
        _check_options(genes, "simulator", flaws)
    else:
        chosen = Settings.of({**settings, "genes": genes})
        flaws = {
            "noise": 0.0 if chosen.noise == "estimate" else chosen.noise,
            "seed": chosen.seed,
        } | flaws
        if flaws.get("edge_effect"):
            flaws["plate_wells"] = chosen.plate_wells
        if flaws.get("spread") or flaws.get("sigma"):
            flaws |= chosen.model_dump(mode="json", include={"readout"}, exclude_none=True)
            if chosen.thresholds is None:
                settings["thresholds"] = "fit"
    settings.pop("reference_genes", None)  # simulated wells are loaded evenly
    settings |= {"oracle": "simulator", "oracle_options": flaws}
    return _started(Path(path), Simulator(network, **flaws).genes, MODEL_FILE, content, settings)


def replayed(
    path: PathName, table: PathName, *, time_series: bool = False, **settings: Any
) -> Campaign:
    """Create, or resume, a campaign that a recorded table answers. The folder keeps a copy."""
    results = read_table(table, time_series=time_series)
    if is_at_rest(results.observations()):
        settings.setdefault("kind", "endpoint")
    chosen = Settings.of({**settings, "genes": results.genes})
    _check_options(chosen.genes, "replay", chosen.oracle_options)
    terms = chosen.model_dump(
        mode="json", include={*Assay.model_fields, "kind", "inputs"}, exclude_defaults=True
    )
    Replay(results, **terms)  # refuse a bad table before anything is created
    name = f"oracle/table{Path(table).suffix.lower()}"
    options = {"table": name, "time_series": time_series, **terms}
    settings |= {"oracle": "replay", "oracle_options": options}
    return _started(Path(path), chosen.genes, name, read_bytes(Path(table)), settings)


def _check_options(genes: tuple[str, ...], oracle: str, options: dict[str, Any]) -> None:
    settings = Settings.of({"genes": genes, "oracle": oracle, "oracle_options": options})
    settings.check_oracle_options("settings")


def _started(
    path: Path, genes: tuple[str, ...], name: str, content: bytes, settings: dict[str, Any]
) -> Campaign:
    if sorted(settings.pop("genes", genes)) != sorted(genes):
        raise InputError("The settings list other genes than the model or table. Leave them out.")
    if (log := existing_log(path)) is None:
        return Campaign.create(path, genes, files={name: content}, **settings)
    campaign = Campaign(path.absolute(), log)
    try:
        if not (path / name).is_file() or read_bytes(path / name) != content:
            raise InputError(
                f"{path} holds a campaign on another model or table. Choose another folder."
            )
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
