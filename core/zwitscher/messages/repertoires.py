"""The owner's wish for a repertoire now, and not tonight."""

from zwitscher.messages.base import Text
from zwitscher.messages.requests import Reply, Request


class RepertoireWanted(Request):
    kind = "repertoire-wanted"

    scientific_name: Text


class RepertoireBegun(Reply):
    """From now until it is done, the classifier's status lists it in `repertoires_in_work`."""

    kind = "repertoire-begun"
    qos = 1  # as the status has, which this must not overtake
