"""Commands that show a campaign in a browser: `serve` and `report`."""

import os
from pathlib import Path

import click

from ableloop import agent
from ableloop.agent.cli import options


@click.command()
@options.folder
@click.option("--port", default=8765, help="The port to listen on. 0 takes any free one.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option(
    "--allow-host", metavar="NAME", multiple=True, help="A further host name that browsers may use."
)
def serve(folder: Path, port: int, host: str, allow_host: tuple[str, ...]) -> None:
    """Run the campaign as `run` does, with a web page and a JSON API.

    If DIR holds no campaign, the page offers to start one. To keep the same link from one run to
    the next, set ABLELOOP_TOKEN.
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
