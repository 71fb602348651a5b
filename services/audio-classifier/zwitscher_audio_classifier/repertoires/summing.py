"""From the weeks' notes to counts and examples, a week at a time. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from itertools import groupby, islice

from zwitscher.repertoires.overview import Motif, Overview, Place
from zwitscher_audio_classifier.repertoires.foreground import Share
from zwitscher_audio_classifier.repertoires.notes import Note, Week
from zwitscher_audio_classifier.syllables.overview import overview
from zwitscher_audio_classifier.syllables.repertoire import Repertoire
from zwitscher_audio_classifier.syllables.tally import Tally, songs_in

# More than the page shows: some clips will be gone before the next night.
EXAMPLES, RENDITIONS, MOTIFS = 6, 3, 6
LEAST_SYLLABLES = 3


class Summing:
    def __init__(self, zone: tzinfo) -> None:
        self.clips = 0
        self.visits: Counter[str] = Counter()
        self._zone = zone
        self._tally = Tally()
        self._best: dict[str, list[tuple[int, str, Note]]] = defaultdict(list)

    def add(self, week: Week, shares: Sequence[Share]) -> None:
        whole = {event_id for event_id, each in week.clips.items() if not each.damaged}
        studied = (share for share in shares if share.clip.event_id in whole)
        for _, of_visit in groupby(studied, lambda share: share.clip.visit_id):
            heard: set[str] = set()
            best: dict[str, tuple[int, str, Note]] = {}
            for share in of_visit:
                notes = week.clips[share.clip.event_id].notes
                self._count(share, notes)
                heard.update(note.type for note in notes)
                for note in notes if share.clip.path else ():
                    if note.type not in best or note.merit > best[note.type][0]:
                        best[note.type] = note.merit, share.clip.event_id, note
            self.visits.update(heard)
            for type_id, example in best.items():
                self._best[type_id] = sorted([*self._best[type_id], example])[-EXAMPLES:]

    def overview(self, repertoire: Repertoire) -> Overview:
        """A type's examples are from different visits. One with too few members is not shown."""
        counts = self._tally.total.syllables
        sung = [kind for kind in repertoire.types if counts[kind.id] >= LEAST_SYLLABLES]
        whole = overview(Repertoire(types=sung), self._tally)
        whole.unsorted = whole.syllables - sum(kind.syllables for kind in whole.types)
        for kind in whole.types:
            kind.examples = [note.place(event) for _, event, note in self._best[kind.id][::-1]]
        # Another bird in the background is in few of the visits, however much it sings there.
        whole.types.sort(key=lambda kind: -self.visits[kind.id])
        del whole.motifs[MOTIFS:]
        return whole

    def _count(self, share: Share, notes: list[Note]) -> None:
        timed = ((note.onset, note.offset, note.type) for note in notes)
        start = share.clip.start.astimezone(self._zone)
        self._tally.add(timed, share.seconds, start, share.skipped)
        self.clips += 1


def renditions(
    motifs: Sequence[Motif], weeks: Iterable[tuple[Week, list[Share]]]
) -> list[list[Place]]:
    """Where each motif was sung lately. No more weeks are read than it takes."""
    found: list[list[Place]] = [[] for _ in motifs]
    for week, shares in weeks:
        stored = {share.clip.event_id for share in shares if share.clip.path}
        for event_id in sorted(stored & week.clips.keys()):
            for motif, places in zip(motifs, found, strict=True):
                if len(places) < RENDITIONS:
                    places += islice(_sung(motif, event_id, week.clips[event_id].notes), 1)
        if all(len(places) == RENDITIONS for places in found):
            break
    return found


def _sung(motif: Motif, event_id: str, notes: list[Note]) -> Iterator[Place]:
    for song in songs_in((note.onset, note.offset, note.type) for note in notes):
        runs = [list(run) for _, run in groupby(song, lambda note: note[2])]
        for first in range(len(runs)):
            part = runs[first : first + len(motif.types)]
            if [run[0][2] for run in part] == motif.types:
                onset, offset = part[0][0][0], part[-1][-1][1]
                within = [note for note in notes if onset <= note.onset <= offset]
                low, high = min(note.low for note in within), max(note.high for note in within)
                yield Place(recording=event_id, onset=onset, offset=offset, low=low, high=high)
