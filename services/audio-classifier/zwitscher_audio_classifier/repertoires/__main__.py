"""The child that the keeper starts, with the data folder, the time zone and perhaps a species."""

import os
import signal
import sys
from pathlib import Path

LOWEST_PRIORITY = 19


def main(data: str, timezone: str, species: str | None = None) -> None:
    os.nice(LOWEST_PRIORITY)  # before the imports, which are much of the work
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from zwitscher.errors import ZwitscherError
    from zwitscher.settings import Settings
    from zwitscher_audio_classifier.repertoires.night import work

    try:
        work(Settings(data=Path(data), timezone=timezone), species)
    except ZwitscherError as error:
        sys.exit(f"Repertoires: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
