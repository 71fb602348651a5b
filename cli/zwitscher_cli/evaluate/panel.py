"""The peers at work on files: BirdNET's scores, and the range and species that each allows."""

from functools import partial
from pathlib import Path

import numpy as np

from zwitscher.errors import ZwitscherError
from zwitscher.models.catalogue import find_birdnet
from zwitscher.settings import Settings
from zwitscher.sound import Samples
from zwitscher.species import RangeTable, is_bird
from zwitscher.times import ALL_YEAR, week_of
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.loading import BIRDNET_PREPARATION
from zwitscher_audio_classifier.occurrence import Occurrence
from zwitscher_audio_classifier.preparation import describe_birdnet
from zwitscher_cli.evaluate.peers import (
    ANALYZER_THRESHOLD,
    PEERS,
    RANKS_SEEN,
    Opinion,
    Scored,
    Windows,
)
from zwitscher_cli.evaluate.scoring import Claim
from zwitscher_cli.recordings.analyze import Request
from zwitscher_cli.recordings.scan import Take
from zwitscher_cli.recordings.species_list import read_species_list
from zwitscher_cli.terminal import prepare_aloud, say

# Fainter scores would fill the memory, and lie far beyond any useful threshold.
FAINTEST = 0.01


class Panel:
    """It has a BirdNET of its own, as the peers have, whatever model the station runs."""

    def __init__(
        self, birdnet: Path, request: Request, settings: Settings, names: dict[str, str]
    ) -> None:
        self._classifier = Classifier(describe_birdnet(birdnet))
        self._labels = [label.scientific_name for label in self._classifier.labels]
        self._week = request.week
        location = settings.at(request.lat, request.lon).location
        self._ranges = {
            peer: Occurrence(birdnet, location, peer.range_threshold).plain_table
            if location
            else None
            for peer in PEERS
        }
        self._listed = None
        if request.species_list:
            self._listed = read_species_list(request.species_list, self._classifier.species, names)

    def opinion(self, samples: Samples) -> Opinion:
        """Runs on the workers' threads."""
        scores = self._classifier.scores(samples)
        count = max(RANKS_SEEN, int((scores >= ANALYZER_THRESHOLD).sum()))
        ranked = [
            Scored(self._labels[index], float(scores[index]), rank)
            for rank, index in enumerate(np.argsort(-scores)[:count])
        ]
        humans = (score for name, score, _ in ranked[:RANKS_SEEN] if name.startswith("Human "))
        birds = [each for each in ranked if each.confidence >= FAINTEST and is_bird(each[0])]
        return Opinion(birds, next(humans, None))

    def claims(self, take: Take, windows: Windows) -> dict[str, list[Claim]]:
        claims = {}
        for peer, table in self._ranges.items():
            dated = week_of(take.start) if peer.knows_date and take.start else ALL_YEAR
            allowed = partial(self._allows, table, self._week or dated)
            claims[peer.name] = list(peer.claims(windows, allowed))
        return claims

    def _allows(self, table: RangeTable | None, week: int, name: str) -> bool:
        listed = self._listed is None or name in self._listed
        return listed and (table is None or table.expects(name, week))


def convene(request: Request, settings: Settings, names: dict[str, str]) -> Panel | None:
    """None without BirdNET. The station is then scored alone."""
    try:
        if find_birdnet(settings).usable:
            return Panel(prepare_aloud(BIRDNET_PREPARATION, settings), request, settings, names)
    except ZwitscherError as error:
        say(str(error))
    say("The peers are left out, as they need BirdNET. `zwitscher models fetch birdnet` gets it.")
    return None
