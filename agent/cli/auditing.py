"""Commands that read a campaign: `status`, `history`, `verify`, `export` and `import`."""

import json
from pathlib import Path

import click

from ableloop import agent
from ableloop.agent.cli import options


@click.command()
@options.folder
@click.option(
    "--at", metavar="WHEN", help="Look back to an event (12), a round (round:3), a date or a time."
)
@click.option(
    "--wells",
    type=click.IntRange(1),
    default=96,
    help="Estimate what this many more wells would achieve.",
)
@options.as_json
def status(folder: Path, at: str | None, wells: int, as_json: bool) -> None:
    """Show each gene's rule, how sure it is, and what it still needs."""
    from ableloop.agent.cli import display

    with agent.Campaign.open(folder) as campaign:
        report = campaign.status(at)
    if as_json:
        display.print_json(report)
    else:
        display.print_report(report, wells)


@click.command()
@options.folder
@click.argument("gene", required=False)
@options.as_json
def history(folder: Path, gene: str | None, as_json: bool) -> None:
    """Show how the rules and certificates changed, and why."""
    from ableloop.agent.cli import display

    with agent.Campaign.open(folder) as campaign:
        changes = campaign.history(gene)
    if as_json:
        click.echo(json.dumps({"changes": [c.model_dump(mode="json") for c in changes]}, indent=2))
    else:
        display.print_history(changes)


@click.command()
@click.argument("source", metavar="DIR|FILE", type=options.PATH)
@click.option(
    "--head",
    metavar="HASH",
    help="A hash that `verify` printed earlier. The log up to it must be unchanged.",
)
@options.as_json
def verify(source: Path, head: str | None, as_json: bool) -> None:
    """Recheck a campaign, an exported log or an exported certificate."""
    from ableloop.agent.cli import display
    from ableloop.store.documents import read_document

    head = None if head is None else head.strip().lower()
    if head is not None and (len(head) != 64 or head.strip("0123456789abcdef")):
        raise click.UsageError("--head takes the whole hash that `verify` printed: 64 hex digits.")
    if source.is_file():
        outcome = read_document(source).verify(head)
    else:
        with agent.Campaign.open(source) as campaign:
            outcome = campaign.verify(head)
    if as_json:
        display.print_json(outcome)
    elif outcome.ok:
        events = f"{outcome.events} events and " * bool(outcome.events)
        click.echo(f"Verified {events}{outcome.certificates} certificates.\nHead: {outcome.head}")
    if outcome.terms and not as_json:
        lines = [
            "It was checked under these assumptions. To confirm them, run `verify` on its log."
        ]
        click.echo("\n".join(map(display.printable, lines + outcome.terms)))
    if not outcome.ok:
        raise click.ClickException("\n".join([f"{source} does not verify.", *outcome.problems]))


@click.command()
@options.folder
@click.option(
    "--out",
    metavar="FILE",
    type=options.PATH,
    required=True,
    help="Ends in .bnet, .sbml, .aeon, .sif, .graphml or .json.",
)
@click.option(
    "--guesses", is_flag=True, help="In SBML and AEON, keep rules that are not certified."
)
@click.option("--log", is_flag=True, help="Export the whole log instead, as JSON.")
@click.option("--certificate", metavar="GENE", help="Export one certificate instead, as JSON.")
@click.option(
    "--observations", is_flag=True, help="Export the results instead, as .csv, .tsv or .xlsx."
)
def export(
    folder: Path, out: Path, guesses: bool, log: bool, certificate: str | None, observations: bool
) -> None:
    """Write the model to a file. The file's extension sets the format."""
    if log and certificate:
        raise click.UsageError("Give --log or --certificate, not both.")
    if observations and (log or certificate or guesses):
        raise click.UsageError("--observations goes only with --out.")
    with agent.Campaign.open(folder) as campaign:
        if observations:
            campaign.export_observations(out)
        elif log:
            campaign.export_log(out)
        elif certificate:
            campaign.export_certificate(certificate, out)
        else:
            campaign.export(out, guesses=guesses)
            counts = campaign.status().counts()
            if doubtful := counts.total() - counts["certified"] - counts["input"]:
                click.echo(
                    f"{doubtful} rules are not certified, and are marked so or left unknown.",
                    err=True,
                )
    click.echo(f"Wrote {out}.")


@click.command("import")
@click.argument("file", type=options.PATH)
@options.folder
@click.option("--database", metavar="URL", help="Keep the log in this PostgreSQL database.")
def import_log(file: Path, folder: Path, database: str | None) -> None:
    """Check an exported log, and rebuild its campaign in DIR."""
    with agent.Campaign.restore(folder, file, database=database) as campaign:
        click.echo(f"Imported {campaign.head.position} events into {folder}.")


COMMANDS = (status, history, verify, export, import_log)
