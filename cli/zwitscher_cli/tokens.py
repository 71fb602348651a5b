"""`zwitscher token`. A running station sees each change at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from zwitscher.errors import ZwitscherError
from zwitscher_cli.options import Data, settings_with

if TYPE_CHECKING:
    from zwitscher.settings import Settings

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def token(context: typer.Context, data: Data = None) -> None:
    """Make, list and revoke read-only tokens for the API."""
    context.obj = data
    if context.invoked_subcommand is None:
        list_tokens(context)


@app.command()
def create(
    context: typer.Context,
    name: Annotated[str, Argument(help="Who will use it, such as Prometheus.")],
    data: Data = None,
) -> None:
    """Make one and show it, this once."""
    from zwitscher.tokens import Tokens

    print(Tokens(existing_station(data or context.obj).data).create(name).token)


@app.command("list")
def list_tokens(context: typer.Context, data: Data = None) -> None:
    """List how each begins, when it was made, and its name."""
    from zwitscher.tokens import Tokens

    settings = existing_station(data or context.obj)
    if not (tokens := Tokens(settings.data).listed()):
        typer.echo("There are no tokens. `zwitscher token create NAME` makes one.", err=True)
    for each in tokens:
        print(f"{each.id}  {each.created.astimezone(settings.zone):%Y-%m-%d %H:%M}  {each.name}")


@app.command()
def revoke(
    context: typer.Context,
    name: Annotated[str, Argument(help="Its name, or its id as `list` shows it.")],
    data: Data = None,
) -> None:
    """End one at once, with its open connections."""
    from zwitscher.tokens import Tokens

    Tokens(existing_station(data or context.obj).data).revoke(name)
    typer.echo(f"Revoked {name}.", err=True)


def existing_station(data: Path | None) -> "Settings":
    """Secrets that are made in a mistyped folder would open nothing."""
    from zwitscher.credentials import SECRETS_FILE

    settings = settings_with(data=data)
    if not (settings.data / SECRETS_FILE).exists():
        raise ZwitscherError(f"No station has run on {settings.data}. Name its folder with --data.")
    return settings
