"""The one error that is meant for the user's eyes."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, get_args, get_origin

if TYPE_CHECKING:
    from pydantic import ValidationError

LONGEST_WORD = 100


class ZwitscherError(Exception):
    """Names what is wrong and, where it can, what to do. Shown without a traceback."""


def explain(error: "ValidationError", model: type | None = None) -> str:
    """Each bad field with its cause, and never its value, which may be a secret.

    With the `model` that refused it, an unknown name comes with the nearest valid one.
    """

    def explained(fault: Mapping[str, Any]) -> str:
        place = fault["loc"]
        if fault["type"] == "extra_forbidden":
            return f"{'.'.join(map(str, place))}: there is no such name.{nearest(model, place)}"
        return ": ".join([*map(str, place[:1]), fault["msg"].removeprefix("Value error, ")])

    return "; ".join(map(explained, error.errors()[:5]))


def nearest(kind: object, place: Sequence[str | int]) -> str:
    """As `did_you_mean`, for the unknown field at this place in a value of this type."""
    *outer, name = place
    if outer and name in _fields_at(kind, []):  # in TOML, all below a [table] is part of it
        return f" It belongs at the top, outside {outer[0]!r}."
    return did_you_mean(str(name), _fields_at(kind, outer))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that names the nearest choice, or nothing if none is near."""
    word, spellings = word[:LONGEST_WORD].casefold(), {each.casefold(): each for each in choices}
    # `longitude` means `lon`, though it has more letters in common with `language`.
    shortened = [each for each in spellings if word.startswith(each)]
    near = get_close_matches(word, spellings, 1, 0.8) or shortened
    near = near or get_close_matches(word, spellings, 1)
    return f" Did you mean {spellings[max(near, key=len)]!r}?" if near else ""


def _fields_at(kind: object, place: Sequence[str | int]) -> list[str]:
    if (origin := get_origin(kind)) is not None:
        # A list or a table takes up one step of the way; a union or an annotation does not.
        is_container = isinstance(origin, type) and issubclass(origin, Iterable)
        inner = place[1:] if is_container else place
        return [name for part in get_args(kind) for name in _fields_at(part, inner)]
    fields = getattr(kind, "model_fields", {})
    if not place:
        return list(fields)
    return _fields_at(fields[place[0]].annotation, place[1:]) if place[0] in fields else []
