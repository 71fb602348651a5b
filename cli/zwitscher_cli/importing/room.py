"""An import stops before it crowds the station off its disk."""

from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.storage.room import room_at

HISTORY_BYTES_A_ROW = 900
SORTED_BYTES_A_ROW = 150


def need_room(database: Path, *, scratch: int = 0, history: int = 0) -> None:
    """What is left must hold the margin, and suffice to mend the database."""
    room = room_at(database)
    kept_free = room.wanted_beside(database, growth=history) - room.margin
    if (lacking := scratch + history + kept_free - room.free) > 0:
        raise ZwitscherError(
            f"The disk that holds {database.parent} lacks up to {lacking / 1e6 + 1:,.0f} MB for "
            "this import. Make room, and run it again to go on."
        )
