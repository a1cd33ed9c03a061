"""The `ableloop` command."""

from typing import Any

import click

from ableloop.agent.cli import auditing, ensembles, fitting, lab, rehearsal, running, training, web
from ableloop.logic.errors import AbleloopError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AbleloopError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'A file'}: {error.strerror}.") from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ableloop")
def main() -> None:
    """Find and certify the Boolean rule of each gene, in few experiments."""


for _module in running, lab, auditing, web, fitting, ensembles, rehearsal, training:
    for _command in _module.COMMANDS:
        main.add_command(_command)
