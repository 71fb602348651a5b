"""Trying one of relay's destinations."""

from zwitscher.messages.base import Text
from zwitscher.messages.requests import Reply, Request


class TrialWanted(Request):
    kind = "trial-wanted"

    destination: Text


class Tried(Reply):
    kind = "tried"

    fault: str | None
    """Why it did not work. It holds no secret."""
