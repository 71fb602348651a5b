"""Bringing one species' repertoire up to date with its clips.

Types are saved before the weeks that name them, and the summary last. Counts come from the weeks
alone, so a run that is killed at any point is simply done again.
"""

import logging
from bisect import insort
from collections.abc import Iterator
from datetime import tzinfo
from itertools import islice
from pathlib import Path

import numpy as np

from zwitscher.errors import ZwitscherError
from zwitscher.media.stored import read_stored, stored_file
from zwitscher.media.stored_clip import decode_clip
from zwitscher.messages import content_id
from zwitscher.repertoires.shelf import NAMES, SUMMARY, TYPES, Shelf, Summary
from zwitscher.store.song_clips import SongClip
from zwitscher.times import now
from zwitscher_audio_classifier.repertoires.foreground import Share, own_syllables, shares_of
from zwitscher_audio_classifier.repertoires.notes import Note, Studied, Week
from zwitscher_audio_classifier.repertoires.summing import Summing, renditions
from zwitscher_audio_classifier.syllables.repertoire import UNSORTED, Heard, Repertoire
from zwitscher_audio_classifier.syllables.segments import Syllable
from zwitscher_audio_classifier.syllables.shapes import points_of

log = logging.getLogger(__name__)

# Unsorted syllables are read again from so many clips, where a rare type may by now have enough.
CLIPS_TRIED_AGAIN = 40
CLEAR_ENOUGH_DB, DB_A_DISTANCE = 30.0, 40.0


class Study:
    def __init__(
        self, data: Path, shelf: Shelf, weeks: dict[str, list[SongClip]], zone: tzinfo
    ) -> None:
        self._data, self._shelf, self._weeks, self._zone = data, shelf, weeks, zone
        clips = [clip for week in weeks.values() for clip in week]
        self._any_stored = any(clip.path for clip in clips)
        facts = (f"{clip.event_id} {clip.visit_id} {clip.path}" for clip in clips)
        self._state = content_id(str(zone), *sorted(facts))
        self._repertoire = Repertoire()
        self._fresh: dict[str, Studied] = {}

    def has_news(self) -> bool:
        if summary := self._shelf.read(SUMMARY, Summary):
            return summary.state != self._state or summary.waiting > 0
        return self._any_stored or self._shelf.folder.exists()

    def run(self, most_clips: int) -> int:
        """Returns how many clips were read."""
        self._load_types()
        new: list[Share] = []
        again: list[tuple[Share, Studied]] = []
        for name in self._weeks:
            week, shares = self._sifted(name, self._saved(name))
            stored = sorted((s for s in shares if s.clip.path), key=lambda s: -s.clip.confidence)
            for share in stored:
                studied = week.clips.get(share.clip.event_id)
                if studied is None:
                    new.append(share)
                elif (
                    len(again) < CLIPS_TRIED_AGAIN and _unsorted(studied) and self._is_there(share)
                ):
                    again.append((share, studied))
        left = filter(self._is_there, new)  # a file on a disk that is unplugged may come back
        if taken := list(islice(left, most_clips)):
            self._learn([*((share, None) for share in taken), *again])
        self._sum_up(waiting=sum(1 for _ in left))
        return len(self._fresh)

    def _is_there(self, share: Share) -> bool:
        return bool(share.clip.path and stored_file(self._data, share.clip.path))

    def _load_types(self) -> None:
        if saved := self._shelf.read(TYPES, Repertoire):
            self._repertoire = saved
            return
        for name in (SUMMARY, *self._shelf.weeks()):
            self._shelf.path(name).unlink(missing_ok=True)
        if (names := self._shelf.path(NAMES)).exists():
            log.warning("The types in %s are lost, and are found anew.", self._shelf.folder)
            names.replace(self._shelf.path(f"{NAMES}-of-lost-types"))

    def _saved(self, name: str) -> Week:
        return self._shelf.read(name, Week) or Week()

    def _sifted(self, name: str, saved: Week) -> tuple[Week, list[Share]]:
        """A week without the clips that no longer count, or no longer as they were studied."""
        ids = self._repertoire.labels()
        # A backup that was made during the work may have a newer week than its types.
        known = {
            event_id: studied
            for event_id, studied in (saved.clips | self._fresh).items()
            if all(note.type in ids for note in studied.notes)
        }
        clips = (each for each in self._weeks[name] if each.path or each.event_id in known)
        shares, week = list(shares_of(clips)), Week()
        for share in shares:
            studied = known.get(share.clip.event_id)
            if studied and (studied.skipped == share.skipped or not share.clip.path):
                week.clips[share.clip.event_id] = studied
        return week, shares

    def _learn(self, clips: list[tuple[Share, Studied | None]]) -> None:
        clarities: dict[tuple[str, float, int], float] = {}

        def heard() -> Iterator[Heard]:
            for share, earlier in clips:
                event_id, found = share.clip.event_id, self._syllables(share)
                notes = earlier.notes if earlier else []
                placed = [note for note in notes if note.type != UNSORTED]
                self._fresh[event_id] = Studied(
                    skipped=share.skipped, notes=placed, damaged=found is None
                )
                wanted = {note[:2] for note in notes if note.type == UNSORTED}
                for syllable, clarity in found or ():
                    if not earlier or (syllable.onset, syllable.offset) in wanted:
                        clarities[event_id, syllable.onset, syllable.low] = clarity
                        yield Heard(event_id, syllable)

        for each, type_id in self._repertoire.learn(heard()):
            found = each.syllable
            clarity = min(clarities[each.recording, found.onset, found.low], CLEAR_ENOUGH_DB)
            merit = round(clarity - DB_A_DISTANCE * self._distance(found, type_id))
            note = Note(found.onset, found.offset, found.low, found.high, type_id, merit)
            insort(self._fresh[each.recording].notes, note)
        for event_id in self._fresh:  # no picture of a sound may outlive its clip
            self._repertoire.forget(event_id)
        self._shelf.write(TYPES, self._repertoire)

    def _syllables(self, share: Share) -> list[tuple[Syllable, float]] | None:
        try:
            samples = decode_clip(read_stored(self._data, share.clip.path or ""))
        except (ZwitscherError, FileNotFoundError) as error:
            log.warning("%s is left out of the repertoire: %s", share.clip.path, error)
            return None
        return own_syllables(samples, share)

    def _distance(self, syllable: Syllable, type_id: str) -> float:
        point = points_of([syllable.shape], [syllable.offset - syllable.onset])[0]
        centres = (kind.point for kind in self._repertoire.types if kind.id == type_id)
        return float(np.linalg.norm(point - next(centres, point)))

    def _sum_up(self, waiting: int) -> None:
        summing = Summing(self._zone)
        for name in self._weeks:
            week, shares = self._sifted(name, saved := self._saved(name))
            if week != saved:
                self._shelf.write(name, week)
            summing.add(week, shares)
        for name in set(self._shelf.weeks()) - self._weeks.keys():
            self._shelf.path(name).unlink()
        overview = summing.overview(self._repertoire)
        weeks = (self._sifted(name, self._saved(name)) for name in self._weeks)
        summary = Summary(
            time=now(),
            state=self._state,
            clips=summing.clips,
            waiting=waiting,
            overview=overview,
            visits=summing.visits,
            renditions=renditions(overview.motifs, weeks),
        )
        self._shelf.write(SUMMARY, summary)


def _unsorted(studied: Studied) -> bool:
    return any(note.type == UNSORTED for note in studied.notes)
