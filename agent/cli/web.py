"""Commands that show a campaign in a browser: `serve` and `report`."""

import os
from pathlib import Path

import click

from ableloop import agent
from ableloop.agent.cli import options


@click.command()
@options.folder
@click.option("--port", default=8765, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="A name that it is reached by.")
def serve(folder: Path, port: int, host: str, allow_host: tuple[str, ...]) -> None:
    """Be the agent, with a web page and a JSON API. ABLELOOP_TOKEN fixes the token.

    If DIR holds no campaign, the page offers to start one.
    """
    from ableloop.agent.cli.compiling import compile_notice
    from ableloop.agent.web import server

    def announce(link: str) -> None:
        click.echo(f"Open {link}")

    token = os.environ.get("ABLELOOP_TOKEN")
    with compile_notice():
        server.serve(
            folder, host=host, port=port, allow_hosts=allow_host, token=token, announce=announce
        )


@click.command()
@options.folder
@click.option("--out", metavar="FILE.html", type=options.PATH, required=True)
def report(folder: Path, out: Path) -> None:
    """Write the whole campaign as one self-contained page."""
    from ableloop.agent.cli.compiling import compile_notice

    with agent.Campaign.open(folder) as campaign, compile_notice():
        campaign.export_report(out)
    click.echo(f"Wrote {out}.")


COMMANDS = (serve, report)
