"""A stand-in's clips in the database: which wait for BirdNET, and what its answers change."""

import sqlalchemy as sa
from sqlalchemy import RowMapping
from sqlalchemy.dialects.sqlite import insert

from zwitscher.messages import Candidate, Rescored, SpeciesEvent
from zwitscher.species import Species
from zwitscher.store.history import CLIP_COLUMNS, StoredClip
from zwitscher.store.schema import events, evidence, media, observations, rescorings
from zwitscher_fusion.events import store_event
from zwitscher_fusion.grouping import Grouping
from zwitscher_fusion.overruling import Window, rule
from zwitscher_fusion.visits import sound_grounds

_WAITING = sa.text("state = 'waiting'")  # as the index has it


def enqueue(db: sa.Connection, event: SpeciesEvent) -> None:
    row = {"event_id": event.id, "state": "waiting"}
    db.execute(insert(rescorings).on_conflict_do_nothing(), row)


def count_waiting(db: sa.Connection) -> int:
    return db.scalar(sa.select(sa.func.count()).select_from(rescorings).where(_WAITING)) or 0


def next_waiting(db: sa.Connection, station: str) -> StoredClip | None:
    query = sa.select(*CLIP_COLUMNS).select_from(rescorings.join(events).join(media))
    query = query.where(_WAITING, events.c.station == station).order_by(rescorings.c.id)
    row = db.execute(query.limit(1)).first()
    return StoredClip(*row) if row else None


def put_last(db: sa.Connection, event_id: str) -> None:
    last = db.scalar(sa.select(sa.func.max(rescorings.c.id))) or 0
    db.execute(rescorings.update().filter_by(event_id=event_id), {"id": last + 1})


def store_answer(db: sa.Connection, event_id: str, answer: Rescored | None) -> bool:
    """Whether it was still awaited. It becomes evidence only when its visit is settled."""
    opinion = None
    if answer and answer.candidates:
        window = db.execute(events.select().filter_by(id=event_id)).mappings().one()
        opinion = SpeciesEvent(
            **{name: window[name] for name in ("station", "source", "modality", "end")},
            **answer.model_dump(include={"model", "candidates", "range_filtered"}),
            time=window["start"],
        ).model_dump(mode="json")
    outcome = {"state": "scored" if answer else "unreadable", "opinion": opinion}
    awaited = rescorings.update().filter_by(event_id=event_id).where(_WAITING)
    return bool(db.execute(awaited, outcome).rowcount)


def settle_visits(db: sa.Connection, grouping: Grouping, event_id: str) -> list[RowMapping]:
    """Each in one step, after the last of its clips. Returns them as they were before."""
    unsettled = (
        sa.select(evidence.c.observation_id)
        .join(rescorings, rescorings.c.event_id == evidence.c.event_id)
        .where(evidence.c.role == "counts", rescorings.c.state == "scored")
        .join(observations, observations.c.id == evidence.c.observation_id)
        .where(observations.c.verdict.is_(None))  # the owner outranks BirdNET
    )
    # At the very end all are looked at, since a visit may have been split while it waited.
    if db.scalar(sa.select(rescorings.c.id).where(_WAITING).limit(1)):
        owners = sa.select(evidence.c.observation_id).filter_by(event_id=event_id)
        unsettled = unsettled.where(evidence.c.observation_id.in_(owners.correlate(None)))
    settled = []
    # Asked anew each time, since settling one may join others.
    while ready := [each for each in set(db.scalars(unsettled)) if not _waits(db, each)]:
        settled.append(grouping.get(min(ready)))
        _settle(db, grouping, settled[-1])
    return settled


def _waits(db: sa.Connection, observation_id: str) -> bool:
    return any(piece["state"] == "waiting" for piece in _evidence_of(db, observation_id))


def _settle(db: sa.Connection, grouping: Grouping, row: RowMapping) -> None:
    pieces = _evidence_of(db, row["id"])
    windows = [_window(piece) for piece in pieces if piece["stand_in"]]
    ruling = rule(
        Species(row["scientific_name"], row["common_name"]),
        windows,
        _named_in(db, [window.event_id for window in windows if window.rescored]),
        other_evidence=any(not piece["stand_in"] for piece in pieces),
    )
    for event_id, role in ruling.roles.items():
        overruled = evidence.update().filter_by(event_id=event_id, observation_id=row["id"])
        db.execute(overruled, {"role": role})
    other_birds = []
    for opinion, bird in [news for window in windows for news in _news(db, window)]:
        if bird.scientific_name == ruling.species.scientific_name:
            grouping.link(opinion, bird, sound_grounds(bird), to=row["id"])
        else:
            other_birds.append((opinion, bird))
    grouping.regroup(row, ruling.species)
    for opinion, bird in other_birds:
        grouping.note_media(grouping.add(opinion, bird, sound_grounds(bird)))


def _evidence_of(db: sa.Connection, observation_id: str) -> list[RowMapping]:
    query = (
        sa.select(evidence, events.c.stand_in, rescorings.c.state, rescorings.c.opinion)
        .select_from(evidence.join(events).outerjoin(rescorings))
        .where(evidence.c.observation_id == observation_id)
        .order_by(events.c.start)
    )
    return list(db.execute(query).mappings())


def _window(piece: RowMapping) -> Window:
    opinion = SpeciesEvent(**piece["opinion"]) if piece["opinion"] else None
    rescored = piece["state"] == "scored"
    return Window(piece["event_id"], piece["confidence"], piece["role"], rescored, opinion)


def _news(db: sa.Connection, window: Window) -> list[tuple[SpeciesEvent, Candidate]]:
    """Stores BirdNET's opinion, and gives those of its birds that are to become evidence now.

    A bird that the stand-in named too waits for its own visit, or the window would count twice.
    """
    if (opinion := window.opinion) is None:
        return []
    if store_event(db, opinion):
        _share_clip(db, window.event_id, opinion.id)
    taken = _named_in(db, [window.event_id, opinion.id], evidence.c.role == "counts")
    return [(opinion, bird) for bird in opinion.candidates if bird.scientific_name not in taken]


def _named_in(
    db: sa.Connection, event_ids: list[str], *conditions: sa.ColumnElement[bool]
) -> set[str]:
    named = sa.select(observations.c.scientific_name).join_from(evidence, observations)
    return set(db.scalars(named.where(evidence.c.event_id.in_(event_ids), *conditions)))


def _share_clip(db: sa.Connection, event_id: str, with_event_id: str) -> None:
    clip = db.execute(media.select().filter_by(event_id=event_id)).mappings().one()
    db.execute(media.insert(), {**clip, "event_id": with_event_id})
