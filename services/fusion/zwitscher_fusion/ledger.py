"""Fusion's writes to the database. Each is one transaction, and doing one twice changes nothing."""

from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from zwitscher.clock import Clock
from zwitscher.messages import (
    Candidate,
    Deletion,
    Edit,
    Effort,
    Exhibit,
    Gap,
    Rescored,
    Review,
    SpeciesEvent,
    Verified,
)
from zwitscher.settings import Settings
from zwitscher.species import RangeTable
from zwitscher.store.history import STORED, StoredClip
from zwitscher.store.lessons import latest_lessons
from zwitscher.store.schema import embeddings, media, observations, stations
from zwitscher.store.spans import correct_gaps, store_effort, store_gap
from zwitscher.times import week_of
from zwitscher_fusion import second_opinions
from zwitscher_fusion.dating import Dating, clock_of, load_dating, note_reached, redate
from zwitscher_fusion.edits import apply_deletion, apply_edit
from zwitscher_fusion.events import heard_near, is_discarded, store_event, tracks_near, tracks_of
from zwitscher_fusion.grouping import Grouping
from zwitscher_fusion.naming import in_range, name_track
from zwitscher_fusion.reviews import apply_review, here_lately
from zwitscher_fusion.visits import sound_grounds
from zwitscher_fusion.waiting import drop_strays, drop_surplus


class Ledger:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._range: RangeTable | None = None

    def register(self, settings: Settings) -> None:
        place: dict[str, object] = {"lat": settings.lat, "lon": settings.lon}
        place |= {"timezone": settings.timezone} if settings.timezone else {}
        with self._engine.begin() as db:
            statement = insert(stations).values(name=settings.station, **place)
            db.execute(statement.on_conflict_do_update(set_=place))

    def record_event(self, event: SpeciesEvent) -> bool:
        """Whether the event was new."""
        with self._engine.begin() as db:
            if not store_event(db, event):
                return False
            correct_gaps(db, event)
            note_reached(db, event)
            if event.track:
                self._name(db, event)
                return True
            # Tracks first, so that the song joins the observation that it has just named.
            for seen in tracks_near(db, event.station, event.time, event.end):
                self._name(db, seen, just_heard=event.candidates)
            for candidate in event.candidates:
                Grouping(db, self._range).add(event, candidate, sound_grounds(candidate))
        return True

    def record_media(self, exhibit: Exhibit, path: str | None) -> str | None:
        """Attach a clip or photo to its recorded event. Returns a path that is no longer needed.

        Of two for one event, a stored one wins over a withheld one, and then the later.
        """
        key = {"event_id": exhibit.event.subject, "kind": exhibit.kind}
        row = {"start": exhibit.time, "end": exhibit.end, "path": path}
        row |= {"withheld": exhibit.withheld}
        with self._engine.begin() as db:
            if is_discarded(db, exhibit.event.subject):
                return path
            known = db.execute(media.select().filter_by(**key)).first()
            if known and (bool(known.path), known.start) >= (bool(path), exhibit.time):
                return None if path == known.path else path
            db.execute(insert(media).values(key | row).on_conflict_do_update(set_=row))
            if path and exhibit.embedding:
                db.execute(embeddings.delete().filter_by(event_id=exhibit.event.subject))
                db.execute(
                    embeddings.insert(), {"event_id": key["event_id"], **dict(exhibit.embedding)}
                )
            if path and exhibit.event.stand_in:
                second_opinions.enqueue(db, exhibit.event)
            grouping = Grouping(db, self._range)
            for owner in grouping.owners(exhibit.event.subject):
                grouping.note_media(owner["id"])
                if path and owner[exhibit.kind] == STORED:
                    grouping.announce(owner["id"])
        return known.path if known else None

    def record_gap(self, gap: Gap) -> None:
        with self._engine.begin() as db:
            store_gap(db, gap, fill=True)
            note_reached(db, gap)

    def record_effort(self, effort: Effort) -> None:
        with self._engine.begin() as db:
            store_effort(db, effort, fill=True)
            note_reached(db, effort)

    def dating(self, machine: Clock, uptime: float) -> Dating:
        with self._engine.begin() as db:
            return load_dating(db, machine, uptime)

    def clock_of(self, boot: str) -> Clock | None:
        with self._engine.begin() as db:
            return clock_of(db, boot)

    def redate(self, old: Dating, new: Dating, uptime: float) -> set[int]:
        """Returns the sequence numbers of the changes that are no news."""
        with self._engine.begin() as db:
            return redate(db, Grouping(db, self._range), old, new, uptime)

    def close_visits(self, known_until: datetime) -> None:
        with self._engine.begin() as db:
            Grouping(db, self._range).close_visits(known_until)

    def record_review(self, review: Review, known_until: datetime) -> str:
        """Returns the id of the observation that now holds the evidence."""
        with self._engine.begin() as db:
            grouping = Grouping(db, self._range)
            observation_id = apply_review(db, grouping, review)
            grouping.close_visits(known_until)  # or an old visit would seem to begin again
        return observation_id

    def record_edit(self, edit: Edit) -> str:
        """Returns the id of the observation that now holds the evidence."""
        with self._engine.begin() as db:
            return apply_edit(Grouping(db, self._range), edit)

    def record_deletion(self, deletion: Deletion) -> list[str]:
        """Returns the paths of the files that nothing needs any more."""
        with self._engine.begin() as db:
            return apply_deletion(db, Grouping(db, self._range), deletion)

    def verified(self, station: str, today: datetime) -> Verified:
        with self._engine.begin() as db:
            species, latest = here_lately(db, station, today), latest_lessons(db)
        return Verified(
            station=station, source="fusion", here_lately=species, latest_lessons=latest
        )

    def drop_surplus(self, today: datetime) -> list[str]:
        with self._engine.begin() as db:
            return drop_surplus(db, today) + drop_strays(db, today)

    def clips_to_rescore(self) -> int:
        with self._engine.begin() as db:
            return second_opinions.count_waiting(db)

    def next_to_rescore(self, station: str) -> StoredClip | None:
        with self._engine.begin() as db:
            return second_opinions.next_waiting(db, station)

    def postpone_rescoring(self, event_id: str) -> None:
        """So that a clip which always fails holds up no other."""
        with self._engine.begin() as db:
            second_opinions.put_last(db, event_id)

    def record_rescoring(
        self, event_id: str, answer: Rescored | None, known_until: datetime
    ) -> None:
        """BirdNET's answer about a stand-in's clip, or None if the clip cannot be read."""
        with self._engine.begin() as db:
            if not second_opinions.store_answer(db, event_id, answer):
                return
            grouping = Grouping(db, self._range)
            for row in second_opinions.settle_visits(db, grouping, event_id):
                for seen in tracks_near(db, row["station"], row["start"], row["end"]):
                    self._name(db, seen)
            grouping.close_visits(known_until)  # or an old visit would seem to begin again

    def use_range(self, station: str, table: RangeTable | None) -> None:
        """Filter again what was recorded without a location, and what another one ruled out."""
        self._range = table
        if table is None:
            return
        column = observations.c
        in_doubt = sa.text("range_check != 'expected' AND status != 'merged'")
        here = column.station == station, column.evidence_count > 0
        with self._engine.begin() as db:
            grouping = Grouping(db, table)
            with_pictures = grouping.select(in_doubt, *here, column.modality != "heard")
            for seen in [seen for row in with_pictures for seen in tracks_of(db, row["id"])]:
                self._name(db, seen)
            for row in grouping.select(in_doubt, *here):
                grouping.check_range(row)

    def _name(
        self, db: sa.Connection, seen: SpeciesEvent, just_heard: Iterable[Candidate] = ()
    ) -> None:
        assert seen.track
        heard = heard_near(db, seen)
        for song in (each for each in just_heard if "out_of_range" not in each.notes):
            heard[song.scientific_name] = max(song.confidence, heard.get(song.scientific_name, 0))
        candidates = list(seen.candidates)
        if (table := self._range) and not seen.range_filtered:
            candidates = in_range(candidates, lambda name: table.expects(name, week_of(seen.time)))
        naming = name_track(seen.track, candidates, heard, filtered=seen.range_filtered)
        Grouping(db, self._range).revise(seen, naming)
