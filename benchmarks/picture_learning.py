"""What reviews teach about pictures: how many are named, and how rightly, after so many."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from benchmarks import material
from tests import siglip_copy
from zwitscher.boxes import Box
from zwitscher.learning.asking import most_instructive
from zwitscher.learning.fitting import Example
from zwitscher.learning.trial import try_head
from zwitscher.messages import Track, content_id
from zwitscher.observations import Observation
from zwitscher.settings import load_settings
from zwitscher.species import UNIDENTIFIED, Species
from zwitscher.taxonomy import known_species
from zwitscher.times import ALL_YEAR
from zwitscher_audio_classifier.loading import local_range
from zwitscher_cli.terminal import prepare_aloud
from zwitscher_fusion.naming import name_track
from zwitscher_vision.candidates import Site, local_species
from zwitscher_vision.eyes import Eyes, Find
from zwitscher_vision.opinion import Opinion
from zwitscher_vision.siglip.classifier import Siglip

REVIEWS = (0, 10, 25, 50, 100)
SITTING = 5  # reviews between two fits
FOLDS = 3
GERMANY = 51, 10
MOVED = Find(Box(0, 0, 1, 1))


@dataclass(frozen=True, eq=False)
class Shown:
    """One bird in one picture, which stands for a visit."""

    species: Species
    group: str
    feeder: str | None
    number: int
    """In its source's file name."""
    opinion: Opinion


class Recalled:
    """SigLIP, given its own opinion in the place of a crop, so that it sees each crop only once."""

    def __init__(self, siglip):
        self.name, self.finds_birds = siglip.name, siglip.finds_birds
        self.species, self.labels = siglip.species, siglip.labels

    def opinion(self, crop):
        return crop


def shown(row, name, opinion):
    feeder = row["source_repository"] if row["feeder_camera"] == "yes" else None
    number = int([0, *re.findall(r"\d+", Path(row["original_path"]).stem)][-1])
    return Shown(known_species(name), row["group"], feeder, number, opinion)


def recorded_as(verdict):
    """The candidate that fusion would record. None if it is no bird."""
    track = Track(id=content_id("track"), revision=0, bird=verdict.bird, settled=True)
    naming = name_track(track, verdict.candidates, {})
    return naming and naming[0]


class Garden:
    """A station at one place, whose owner answers the review queue rightly."""

    def __init__(self, siglip, place):
        self._classifier = Recalled(siglip)
        self._table = local_range(load_settings().at(*place), prepare_aloud).table

    def eyes(self, head):
        permitted = local_species(self._table, ALL_YEAR, head, frozenset())
        return Eyes(None, self._classifier, Site(permitted, head=head))

    def heads(self, visits):
        """The head in use after each number of `REVIEWS`. All visits came before the first."""
        eyes, examples, waiting = self.eyes(None), {}, {}
        for key in np.random.default_rng(0).permutation(len(visits)).tolist():
            verdict = eyes.name(visits[key].opinion, MOVED)
            if named := recorded_as(verdict):
                examples[key] = Example(str(key), visits[key].group, verdict.embedding)
                waiting[key] = Observation.model_construct(
                    id=key, range_check="expected", **dict(named)
                )
        head, reviews = None, Counter()
        for count in range(0, max(REVIEWS) + 1, SITTING):
            if count in REVIEWS:
                yield head
            asked = most_instructive(list(waiting.values()), reviews, SITTING) if waiting else []
            for each in asked:
                del waiting[each.id]
                truth = visits[each.id].species
                verdicts = {Species(each.scientific_name, each.common_name): False, truth: True}
                verdicts.pop(UNIDENTIFIED, None)
                examples[each.id] = replace(examples[each.id], verdicts=verdicts, complete=True)
                reviews[truth.scientific_name] += 1
            if asked and count < max(REVIEWS):
                head = try_head(eyes.model, list(examples.values()), head)[0] or head

    def marks(self, splits):
        """For each number of reviews and each test picture: its `mark`."""
        marks = defaultdict(list)
        for visits, tests in splits:
            for count, head in zip(REVIEWS, self.heads(visits), strict=True):
                eyes = self.eyes(head)
                marks[count] += [mark(eyes, each) for each in tests]
        return {count: np.array(each) for count, each in marks.items()}


def mark(eyes, test):
    """Whether its best guess is right, and whether it is named."""
    verdict = eyes.name(test.opinion, MOVED)
    named = recorded_as(verdict)
    right = verdict.candidates[0].scientific_name == test.species.scientific_name
    return right, bool(named) and named.scientific_name != UNIDENTIFIED.scientific_name


def held_out(birds, by, folds=None):
    """Each bird is tested once, with all that share its `by` kept from the station."""
    kinds = sorted({getattr(each, by) for each in birds})
    for fold in range(folds or len(kinds)):
        unseen = kinds[fold :: folds or len(kinds)]
        tests = [each for each in birds if getattr(each, by) in unseen]
        yield [each for each in birds if each not in tests], tests


def later(birds):
    """The earlier half of each group is reviewed, and the later half tested."""
    numbers = defaultdict(list)
    for each in birds:
        numbers[each.group].append(each.number)
    tests = [each for each in birds if each.number > np.median(numbers[each.group])]
    yield [each for each in birds if each not in tests], tests


def trials(siglip):
    photos = [
        shown(row, row["scientific_name"], siglip.opinion(row["picture"]))
        for row in material.photos("species")
    ]
    close_ups = [each for each in photos if each.feeder]
    portraits = [each for each in photos if not each.feeder]
    at_feeders = {each.species for each in close_ups}
    others = [each for each in portraits if each.species not in at_feeders]
    germany = Garden(siglip, GERMANY)
    yield "Close-ups: other visits", germany, held_out(close_ups, "group")
    yield "Close-ups: later frames", germany, later(close_ups)
    yield "Close-ups: other feeders", germany, held_out(close_ups, "feeder")
    yield "Close-ups: a species that had not come before", germany, held_out(close_ups, "species")
    yield "Close-ups: portraits of other species", germany, [(close_ups, others)]
    yield "Portraits: other photographers", germany, held_out(portraits, "group", FOLDS)


def cell(marks):
    right, named = marks.T
    rightly = f"{right[named].mean():.0%}" if named.any() else "-"
    return f"{right.mean():.0%}, {named.mean():.0%}, {rightly}"


def main():
    columns = (f"{count} reviews" for count in REVIEWS)
    table = Table("Reviewed: tested", "Birds", *columns, title="Top-1, named, right of those named")
    with material.home():
        for title, garden, splits in trials(Siglip(siglip_copy.fetch())):
            marks = garden.marks(splits)
            table.add_row(title, str(len(marks[0])), *map(cell, marks.values()))
    Console(width=150).print(table)


if __name__ == "__main__":
    main()
