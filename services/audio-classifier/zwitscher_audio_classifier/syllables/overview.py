"""From a repertoire and its counts to all that there is to show of them."""

from collections import Counter

import numpy as np

from zwitscher.repertoires.overview import Motif, Overview, Period, Place, Transition, TypeView
from zwitscher_audio_classifier.syllables.grouping import squared_distances
from zwitscher_audio_classifier.syllables.repertoire import UNSORTED, Repertoire
from zwitscher_audio_classifier.syllables.scene import Floats
from zwitscher_audio_classifier.syllables.tally import Activity, Tally

MOST_MOTIFS = 20
MAP_ROUNDS = 100


def overview(repertoire: Repertoire, tally: Tally) -> Overview:
    counts = tally.total.syllables
    types = [
        TypeView(
            id=kind.id,
            name=kind.name,
            syllables=counts[kind.id],
            seconds=round(kind.seconds, 3),
            low=round(kind.low),
            high=round(kind.high),
            x=round(x, 3),
            y=round(y, 3),
            examples=[Place.model_validate(each, from_attributes=True) for each in kind.examples],
        )
        for kind, (x, y) in zip(repertoire.types, _map(repertoire.centres()).tolist(), strict=True)
    ]
    return Overview(
        seconds=round(tally.total.seconds, 3),
        syllables=counts.total(),
        unsorted=counts[UNSORTED],
        types=sorted(types, key=lambda kind: -kind.syllables),
        transitions=_transitions(tally),
        motifs=[Motif(types=motif, count=count) for motif, count in tally.motifs(MOST_MOTIFS)],
        hours=[_period(f"{hour:02}:00", tally.hours[hour]) for hour in sorted(tally.hours)],
        weeks=[_period(week, tally.weeks[week]) for week in sorted(tally.weeks)],
    )


def _transitions(tally: Tally) -> list[Transition]:
    steps = [(pair.split(), count) for pair, count in tally.transitions.most_common()]
    leaving: Counter[str] = Counter()
    for (source, _), count in steps:
        leaving[source] += count
    return [
        Transition(source=one, target=other, count=count, share=round(count / leaving[one], 4))
        for (one, other), count in steps
    ]


def _period(name: str, activity: Activity) -> Period:
    return Period(
        period=name,
        seconds=round(activity.seconds, 3),
        syllables=activity.syllables.total(),
        types=activity.types,
        by_type=dict(activity.syllables),
    )


def _map(centres: Floats) -> Floats:
    """Multidimensional scaling: from the two main axes, moved until the distances fit best."""
    if len(centres) < 2:
        return np.full((len(centres), 2), 0.5)
    centres = centres.astype(np.float64) - centres.mean(axis=0)
    wanted = np.sqrt(squared_distances(centres, centres))
    places: Floats = centres @ np.linalg.svd(centres, full_matrices=False)[2][:2].T
    for _ in range(MAP_ROUNDS):
        pulls = wanted / np.maximum(np.sqrt(squared_distances(places, places)), 1e-9)
        np.fill_diagonal(pulls, 0)
        places = (pulls.sum(axis=1, keepdims=True) * places - pulls @ places) / len(places)
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return 0.5 + places / max(2 * float(places.max()), 1e-9)
