"""`zwitscher backup` and `zwitscher restore`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from zwitscher.errors import ZwitscherError
from zwitscher_cli.options import Data, settings_with
from zwitscher_cli.terminal import say

if TYPE_CHECKING:
    from zwitscher.settings import Settings

_OUTPUT_HELP = "A file, a folder, or - for standard output. [default: a new file here]"


def backup(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = None,
    data: Data = None,
) -> None:
    """Put the whole station into one file. It may be running."""
    from zwitscher.storage.archive import links_left_out, pack, usual_name

    settings = settings_with(data=data)
    if str(output) == "-":
        if sys.stdout.isatty():
            raise ZwitscherError("A backup is not for a terminal. Send it to a file with >.")
        sys.stdout.buffer.writelines(pack(settings))
    else:
        output = output or Path()
        _back_up_into(output / usual_name(settings) if output.is_dir() else output, settings)
    for link in links_left_out(settings):
        say(f"{link} is a link out of the data folder, and is not in the backup.")


def restore(
    file: Annotated[Path, Argument(metavar="FILE", help="What `zwitscher backup` wrote.")],
    data: Data = None,
) -> None:
    """Bring a station back from its backup. What the data folder holds is moved aside."""
    from zwitscher.storage import restoring

    if not file.is_file():
        raise ZwitscherError(f"There is no file {file}.")
    settings = settings_with(data=data)
    inventory, missing, former = restoring.restore(file, settings)
    label = inventory.label
    print(
        f"Restored the station {label.station} as of {label.time:%Y-%m-%d %H:%M} UTC, "
        f"with {inventory.files:,} files, into {settings.data}."
    )
    if missing:
        print(f"Clips and photos that were not in the backup: {missing:,}. Their records say so.")
    if former:
        print(f"What was there before is now in {former}. Delete it when you are sure.")


def _back_up_into(path: Path, settings: "Settings") -> None:
    from zwitscher.files import drafting, rewind_to_disk
    from zwitscher.storage.archive import pack
    from zwitscher.storage.room import room_at
    from zwitscher.storage.unpacking import Archive

    if not path.parent.is_dir():
        raise ZwitscherError(f"There is no folder {path.parent}.")
    if path.exists() and not (path.is_file() and Archive.begins(path)):
        raise ZwitscherError(f"{path} is there already, and is no backup. Choose another name.")
    # On its own disk, the station must keep its room, or it would delete clips to get it back.
    shared = settings.data.exists() and path.parent.stat().st_dev == settings.data.stat().st_dev
    with drafting(path) as file:
        for block in pack(settings):
            room = room_at(path.parent)
            if room.free - len(block) < (room.wanted_beside(settings.database) if shared else 0):
                raise ZwitscherError(
                    f"The disk that holds {path.parent.absolute()} has no room for the backup. "
                    "Choose another with --output."
                )
            file.write(block)
        rewind_to_disk(file)
        inventory = Archive(file, path).verify()
    size = path.stat().st_size / 1e6
    print(f"Wrote and verified {path}: the records and {inventory.files:,} files, {size:,.1f} MB.")
    print("It holds the station's passwords and location, so keep it private.")
