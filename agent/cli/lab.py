"""Commands for the bench: `init`, `ask`, `tell`, `retract` and `restore`."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ableloop import agent, logic
from ableloop.agent.cli import options

if TYPE_CHECKING:
    from ableloop.agent.intake.receipts import Receipt


@click.command()
@options.folder
@click.option("--genes", metavar="A,B,C", help="The genes, separated by commas.")
@options.seed
@options.budget
@options.noise
@options.prior
@options.kind
@options.inputs
@options.model
@options.config
def init(folder: Path, genes: str | None, config: Path | None, **given: object) -> None:
    """Start a campaign in the folder DIR. Its settings go in DIR/campaign.toml."""
    from ableloop.agent.settings import LAB_DEFAULTS, Settings

    names = None if genes is None else options.names_in(genes)
    settings = LAB_DEFAULTS | options.settings_of(config, genes=names, **given)
    if "genes" not in settings and isinstance(model := settings.get("model"), str | Path):
        settings["genes"] = logic.read_model(model).genes
    if "genes" not in settings:
        raise click.UsageError("Name the genes, with --genes A,B,C or in the --config file.")
    Settings.of(settings).check_oracle_options(str(config))
    with agent.Campaign.create(folder, **settings) as campaign:
        click.echo(f"Started a campaign on {len(campaign.genes)} genes in {folder}.")
    click.echo(f"Next: ableloop ask {folder} --out round-1.csv")


@click.command()
@options.folder
@click.option("--out", metavar="SHEET", type=options.PATH, help="A .csv or .xlsx file to write.")
@click.option(
    "--pick-list",
    type=click.Choice(["echo", "opentrons", "guides"]),
    help="Write transfers for this robot, or a list of guides, in place of the sheet.",
)
@click.option("--plate", "plates", multiple=True, help="Put only this plate on the pick list.")
@click.option("--now", is_flag=True, help="Plan a round even if the next one is not due yet.")
@options.as_json
def ask(folder: Path, out: Path | None, as_json: bool, **terms: Any) -> None:
    """Write a sheet of the wells to run next."""
    from ableloop.agent.cli.compiling import compile_notice

    if not (out or as_json):
        raise click.UsageError("Give --out SHEET, or --json.")
    with agent.Campaign.open(folder) as campaign, compile_notice():
        queries = campaign.ask(out=out, **terms)
        if queries:
            line = f"{len(queries)} wells await results" + f": see {out}" * bool(out) + "."
        elif reason := campaign.status().stop_reason:
            line = f"Nothing to ask. The campaign has finished: {reason}."
        else:
            line = f"Nothing to ask until {campaign.next_round_due():%Y-%m-%d %H:%M} UTC."
    click.echo(line, err=as_json)
    if as_json:
        click.echo(json.dumps({"queries": [asdict(query) for query in queries]}, indent=2))


@click.command()
@options.folder
@click.argument("sheet", type=options.PATH)
@click.option("--dry-run", is_flag=True, help="Show what would happen, and record nothing.")
@click.option(
    "--correct",
    metavar="REASON",
    default="",
    help="Replace results that were told before, and say why.",
)
@click.option(
    "--import", "imports", is_flag=True, help="Also take rows that were not on any sheet."
)
@options.plate_options
@options.table_options
@options.by
@options.as_json
def tell(
    folder: Path,
    sheet: Path,
    dry_run: bool,
    correct: str,
    imports: bool,
    by: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Record a file of results, and update the rules."""
    from ableloop.agent.cli.compiling import compile_notice

    with agent.Campaign.open(folder) as campaign, compile_notice():
        results = options.results_for(campaign, sheet, **reading)
        receipt = campaign.tell(results, dry_run=dry_run, correct=correct, imports=imports, by=by)
        _print_receipt(receipt, campaign.status(), as_json, dry_run)
    if receipt.problems:
        raise click.ClickException(f"{sheet} would be refused. Fix the problems listed.")


def _amending(command: Callable[..., None]) -> click.Command:
    for option in (
        options.as_json,
        options.by,
        click.option("--dry-run", is_flag=True, help="Show what would happen, and record nothing."),
        click.option(
            "--reason", required=True, help="Why you are doing this. It is kept in the log."
        ),
        click.argument("ids", metavar="ID...", nargs=-1, required=True),
        options.folder,
    ):
        command = option(command)
    return click.command()(command)


@_amending
def retract(folder: Path, as_json: bool, **terms: Any) -> None:
    """Withdraw results by id (Q0007), plate (P1) or well (P1:A07)."""
    with agent.Campaign.open(folder) as campaign:
        _print_receipt(campaign.retract(**terms), campaign.status(), as_json, terms["dry_run"])


@_amending
def restore(folder: Path, as_json: bool, **terms: Any) -> None:
    """Bring back wells that were retracted.

    It also undoes a mark of failed or infeasible. Name the wells by id (Q0007), plate (P1) or
    well (P1:A07).
    """
    with agent.Campaign.open(folder) as campaign:
        _print_receipt(campaign.reinstate(**terms), campaign.status(), as_json, terms["dry_run"])


@click.command()
@options.folder
@click.option("--reason", required=True, help="What you put right. It is kept in the log.")
@options.by
@options.as_json
def resume(folder: Path, reason: str, by: str | None, as_json: bool) -> None:
    """Carry on after `needs attention`, once the cause is fixed."""
    with agent.Campaign.open(folder) as campaign:
        receipt, report = campaign.resume(reason, by=by), campaign.status()
    if as_json or report.finished:
        _print_receipt(receipt, report, as_json, dry_run=False)
    else:
        click.echo(f"Resumed. Next: ableloop ask {folder} --out SHEET")


@click.command("add-genes")
@options.folder
@click.argument("genes", metavar="D,E")
def add_genes(folder: Path, genes: str) -> None:
    """Add genes to a campaign. They count as unread in the wells so far."""
    from ableloop.agent.cli import display

    with agent.Campaign.open(folder) as campaign:
        campaign.add_genes(options.names_in(genes))
        click.echo(
            f"The campaign now has {len(campaign.genes)} genes. All rules were checked again."
        )
        click.echo(display.progress_line(campaign.status()))


def _print_receipt(
    receipt: "Receipt", report: "logic.Report", as_json: bool, dry_run: bool
) -> None:
    from ableloop.agent.cli import display

    if as_json:
        display.print_json(report, receipt=receipt.model_dump(mode="json"))
    else:
        click.echo("\n".join(map(display.printable, receipt.lines())))
        display.print_diagnoses(report)
        click.echo(display.progress_line(report))
    if dry_run:
        click.echo("This was a dry run: nothing was recorded.", err=True)


COMMANDS = (init, ask, tell, retract, restore, resume, add_genes)
