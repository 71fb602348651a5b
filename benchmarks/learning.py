"""What a station gains from reviews of its own choosing, and from a whole annotated archive.

Each fifth of the field clips is the test in turn. The station hears the others through its real
decision, ledger, queue and learning, and the annotations answer in the owner's place.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks import material
from tests.support import SHARED_AUDIO
from tests.support.ledger import clip_of, open_ledger
from tests.support.sound import DAWN
from zwitscher.learning.asking import most_instructive
from zwitscher.learning.from_reviews import learn_from_reviews
from zwitscher.learning.shelf import Shelf
from zwitscher.learning.trial import try_head
from zwitscher.media.recording import read_recording
from zwitscher.messages import Review
from zwitscher.settings import load_settings
from zwitscher.sound import CHUNK_SAMPLES, CLIP_MARGIN_SAMPLES, SAMPLE_RATE
from zwitscher.times import ALL_YEAR
from zwitscher_audio_classifier.clips import ClipChooser
from zwitscher_audio_classifier.decision.listener import Listener, Moment
from zwitscher_audio_classifier.decision.site import Site
from zwitscher_audio_classifier.loading import local_range
from zwitscher_cli.annotations import read_annotations
from zwitscher_cli.learn import examples_in
from zwitscher_cli.recordings.scan import Window
from zwitscher_cli.terminal import prepare_aloud
from zwitscher_fusion.visits import confirmed_visits
from zwitscher_gate.judge import Judge

FOLDS = 5
REVIEWS_AT_ONCE = 10
ROUNDS = 15
# All clips have been heard after this many rounds.
HEARING_ROUNDS = 8
BETWEEN_CLIPS = timedelta(minutes=15)


def once(look):
    seen = {}

    def remembered(subject, *others):
        if id(subject) not in seen:
            seen[id(subject)] = look(subject, *others)
        return seen[id(subject)]

    return remembered


class Garden:
    """The annotated clips. BirdNET hears each sound once, however often it is played."""

    def __init__(self):
        self.files = [
            each
            for each in read_annotations([SHARED_AUDIO / "soundscapes/annotations.csv"], None)
            if each.complete
        ]
        np.random.default_rng(0).shuffle(self.files)
        settings = load_settings(**material.PLACE)
        self.listener, self.local = (
            Listener(material.birdnet()),
            local_range(settings, prepare_aloud),
        )
        ear, judge = self.listener.ear, Judge(settings)
        ear.first_look, ear.look_again = once(ear.first_look), once(ear.look_again)
        self.windows = defaultdict(list)
        for file in self.files:
            sound = read_recording(file.path)
            for at in range(0, len(sound), CHUNK_SAMPLES):
                samples, lead = sound[at:][:CHUNK_SAMPLES], sound[:at][-CLIP_MARGIN_SAMPLES:]
                span = at / SAMPLE_RATE, (at + len(samples)) / SAMPLE_RATE
                self.windows[file].append(Window(*span, (samples, lead, judge(samples))))

    def hear(self, file, site, time=DAWN):
        for window in self.windows[file]:
            samples, lead, verdict = window.result
            moment = Moment(ALL_YEAR, None, verdict.score)
            if verdict.bird and (heard := self.listener.hear(samples, lead, site, moment)).birds:
                span = (time + timedelta(seconds=each) for each in (window.start, window.end))
                event = self.listener.classifier.event(
                    "garden", "mic", *span, heard.birds, range_filtered=True
                )
                yield event, heard.embedding

    def score(self, files, site):
        """Birds that are present, records that are right, and all records."""
        counts = np.zeros(3)
        for file in files:
            present = {call.species.scientific_name for call in file.calls if call.species}
            visits = confirmed_visits(event for event, _ in self.hear(file, site))
            counts += len(present), sum(v.scientific_name in present for v in visits), len(visits)
        return counts

    def examples(self, file):
        def embedded(window):
            samples, lead, verdict = window.result
            embedding = self.listener.embed(samples, lead, Site(), verdict.score)
            return Window(window.start, window.end, embedding)

        return examples_in(file, map(embedded, self.windows[file]), float("inf"))


def answer(file, observation, renames):
    """An owner who renames gives the bird that calls longest in the clip."""
    seconds = defaultdict(float)
    for call in file.calls:
        if call.species:
            seconds[call.species] += call.end - call.start
    if any(species.scientific_name == observation.scientific_name for species in seconds):
        return {"verdict": "confirmed"}
    if renames and seconds:
        return {"verdict": "confirmed", "species": max(seconds, key=seconds.get)}
    return {"verdict": "rejected"}


def reviewing(garden, files, choose, renames):
    """The station's site before any review, and after each round."""
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(data=Path(folder))
        (ledger, history), chooser = open_ledger(settings.data), ClipChooser()
        site, later = Site(occurrence=garden.local), DAWN + len(files) * BETWEEN_CLIPS
        batches = iter(np.array_split(np.arange(len(files)), HEARING_ROUNDS))
        yield site
        for _ in range(ROUNDS):
            for number in next(batches, ()):
                when = DAWN + int(number) * BETWEEN_CLIPS
                for event, embedding in garden.hear(files[number], site, when):
                    ledger.record_event(event)
                    if chooser.wants(event):
                        clip = clip_of(event).model_copy(update={"embedding": embedding})
                        ledger.record_media(clip, event.id)
            ledger.close_visits(later)
            for asked in choose(
                history.unreviewed(), history.reviews_by_species(), REVIEWS_AT_ONCE
            ):
                said = answer(files[(asked.start - DAWN) // BETWEEN_CLIPS], asked, renames)
                review = Review(station="garden", source="api", observation_id=asked.id, **said)
                ledger.record_review(review, later)
            learn_from_reviews(settings, "heard")
            site = Site(occurrence=garden.local, head=Shelf(settings.data, "heard").head())
            yield site


def at_random(waiting, _, count):
    return [waiting[at] for at in np.random.default_rng(0).permutation(len(waiting))[:count]]


OWNERS = {
    "Its own choice": (most_instructive, True),
    "Its own choice, never renamed": (most_instructive, False),
    "Chosen at random": (at_random, True),
}


def folds(garden):
    for fold in range(FOLDS):
        yield (
            [f for at, f in enumerate(garden.files) if at % FOLDS != fold],
            garden.files[fold::FOLDS],
        )


def figures(counts):
    present, right, records = counts
    return f"{right / present:.1%} found, {right / records:.1%} right"


def from_archive(garden):
    counts, seconds = np.zeros((2, 3)), []
    for taught, test in folds(garden):
        examples = [each for file in taught for each in garden.examples(file)]
        began = time.process_time()
        head, _ = try_head("BirdNET", examples, archive=True)
        seconds.append(time.process_time() - began)
        counts += [
            garden.score(test, Site(occurrence=at, head=head)) for at in (garden.local, None)
        ]
    print(f"Whole archive: {figures(counts[0])}; without a location {figures(counts[1])}")
    print(f"A fit to {len(examples)} windows takes {np.median(seconds):.1f} s")
    return counts[0]


def from_reviews(garden, name):
    curve = np.zeros((ROUNDS + 1, 3))
    for taught, test in folds(garden):
        curve += [garden.score(test, site) for site in reviewing(garden, taught, *OWNERS[name])]
    for at, counts in enumerate(curve):
        print(f"{name}, {at * REVIEWS_AT_ONCE} reviews: {figures(counts)}")
    return curve


def plot(curves, archive, file):
    import matplotlib.pyplot as plt

    figure, (found, right) = plt.subplots(2, sharex=True, figsize=(7, 5.5), height_ratios=(2, 1))
    for name, curve in curves.items():
        reviews = REVIEWS_AT_ONCE * np.arange(len(curve))
        found.plot(reviews, 100 * curve[:, 1] / curve[:, 0], ".-", label=name)
        right.plot(reviews, 100 * curve[:, 1] / curve[:, 2], ".-")
    found.axhline(
        100 * archive[1] / archive[0], color="grey", ls="--", label="Every clip annotated"
    )
    found.set(ylabel="Species found (%)", ylim=0)
    found.legend(loc="lower right")
    right.set(xlabel="Reviews", ylabel="Records right (%)", ylim=(80, 100))
    for axes in (found, right):
        axes.grid(alpha=0.3)
    figure.tight_layout()
    figure.savefig(file, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="where to draw the curves")
    arguments = parser.parse_args()
    with material.home():
        garden = Garden()
        archive = from_archive(garden)
        curves = {name: from_reviews(garden, name) for name in OWNERS}
    if arguments.plot:
        plot(curves, archive, arguments.plot)
