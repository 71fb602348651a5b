"""When a field recording began: from GUANO, AudioMoth's comment, or the file's name."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import partial
from pathlib import Path

from zwitscher.media.riff import riff_text

AUDIOMOTH_COMMENT = re.compile(
    r"Recorded at (?P<time>\d\d:\d\d:\d\d \d\d/\d\d/\d{4}) "
    r"\(UTC(?:(?P<sign>[+-])(?P<hours>\d+)(?::(?P<minutes>\d\d))?)?\)"
)
# AudioMoth's and Song Meter's names; a triggered AudioMoth recording ends in T.
DATED_NAME = re.compile(r"(?:^|[_$-])(?P<time>\d{8}_\d{6})T?$")
# Old AudioMoth firmware: Unix time in hexadecimal, from 2012 to 2038.
HEX_NAME = re.compile(r"[5-7][0-9A-F]{7}")
GUANO_TIMESTAMP = re.compile(r"^Timestamp\s*:\s*(.+?)[\s\0]*$", re.MULTILINE)


def recording_start(path: Path, comment: str) -> datetime | None:
    """The start by the most reliable witness. It has no zone if the recorder wrote none."""
    found = []
    by_name = partial(start_in_name, path.stem)
    for witness in (partial(_guano, path), partial(_audiomoth, comment), by_name):
        with suppress(ValueError, OverflowError):  # looks like a time, and is none
            found.append(witness())
    times = [time for time in found if time and 1970 <= time.year < 2100]
    return min(times, key=lambda time: time.tzinfo is None, default=None)


def _guano(path: Path) -> datetime | None:
    if not (match := GUANO_TIMESTAMP.search(riff_text(path, b"guan"))):
        return None
    # Some recorders write the offset as -4:00, which is not quite ISO 8601.
    return datetime.fromisoformat(re.sub(r"([+-])(\d:\d\d)$", r"\g<1>0\2", match[1]))


def _audiomoth(comment: str) -> datetime | None:
    if not (match := AUDIOMOTH_COMMENT.search(comment)):
        return None
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    zone = timezone(-offset if match["sign"] == "-" else offset)
    return datetime.strptime(match["time"], "%H:%M:%S %d/%m/%Y").replace(tzinfo=zone)


def start_in_name(stem: str) -> datetime | None:
    if HEX_NAME.fullmatch(stem) and not stem.isdigit():
        return datetime.fromtimestamp(int(stem, 16), UTC)
    if match := DATED_NAME.search(stem):
        # The recorder's own zone, which a name does not give.
        return datetime.strptime(match["time"], "%Y%m%d_%H%M%S")  # noqa: DTZ007
    return None
