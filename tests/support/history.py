"""A year in a garden near Berlin, written straight into a data folder in a few seconds."""

import json
import sqlite3
from contextlib import closing
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
from astral import Observer
from astral.sun import sunrise, sunset

from tests.support.learning import embedding
from tests.support.sound import song
from tests.support.video import drawn_bird, garden
from zwitscher.media.opus import encode_opus
from zwitscher.messages import Effort, Gap, content_id
from zwitscher.pictures import to_jpeg
from zwitscher.store.database import open_database
from zwitscher.store.quarters import midnight
from zwitscher.store.spans import store_effort, store_gap
from zwitscher.taxonomy.labels import known_species
from zwitscher.times import from_milliseconds, now, to_milliseconds
from zwitscher_cli.station import garden as songs

LAT, LON, TIMEZONE = 52.52, 13.4, "Europe/Berlin"
HOUR = 3_600_000
# The day of the year when they are most often there, over how many days, and who, commonest first.
GUILDS = {
    "feeder": (100, 150, """Parus major, Cyanistes caeruleus, Turdus merula, Erithacus rubecula,
        Passer domesticus, Fringilla coelebs, Chloris chloris, Dendrocopos major, Sitta europaea,
        Carduelis carduelis, Passer montanus, Garrulus glandarius, Periparus ater,
        Coccothraustes coccothraustes"""),
    "resident": (110, 100, """Troglodytes troglodytes, Columba palumbus, Pica pica, Corvus cornix,
        Sturnus vulgaris, Aegithalos caudatus, Prunella modularis, Streptopelia decaocto,
        Certhia brachydactyla, Picus viridis, Regulus regulus, Buteo buteo, Emberiza citrinella,
        Corvus corax, Ardea cinerea, Accipiter nisus, Dryocopus martius"""),
    "summer": (150, 38, """Sylvia atricapilla, Phylloscopus collybita, Turdus philomelos, Apus apus,
        Phoenicurus phoenicurus, Luscinia megarhynchos, Hirundo rustica, Cuculus canorus,
        Phoenicurus ochruros, Phylloscopus trochilus, Sylvia borin, Delichon urbicum,
        Muscicapa striata, Serinus serinus, Oriolus oriolus, Jynx torquilla, Upupa epops"""),
    "winter": (5, 35, """Spinus spinus, Turdus pilaris, Pyrrhula pyrrhula, Fringilla montifringilla,
        Turdus iliacus, Bombycilla garrulus"""),
    "passage": (290, 12, "Grus grus, Anser anser, Anser albifrons, Anthus pratensis"),
    "night": (50, 90, "Strix aluco, Asio otus"),
}  # fmt: skip
BUSIEST = {"feeder": 1.0, "resident": 0.5, "summer": 0.9, "winter": 0.4, "passage": 0.3}
SONGS = {"Parus major": songs.great_tit, "Cuculus canorus": songs.cuckoo}


def fill_year(data, *, until=None, days=365, visits_a_day=120, station="garden", seed=0):
    """Up to `until`, or now. Run the station with `LAT`, `LON` and `TIMEZONE`.

    All of the last three days' visits have a clip or photo, and some of the older ones. Each has a
    file of its own, linked to one of a few real ones. The last three weeks have doubtful ones.
    """
    until, chance, zone = until or now(), np.random.default_rng(seed), ZoneInfo(TIMEZONE)
    end = to_milliseconds(until)
    writer, spans = _Writer(data, station, chance, end), {"heard": [], "seen": []}
    flock = [
        (guild, known_species(name.strip()), BUSIEST.get(guild, 0.08) * 0.74**rank, peak, width)
        for guild, (peak, width, names) in GUILDS.items()
        for rank, name in enumerate(names.split(","))
    ]
    for ago in range(days - 1, -1, -1):
        day = until.astimezone(zone).date() - timedelta(days=ago)
        begins, ends = (to_milliseconds(midnight(day + timedelta(n), zone)) for n in (0, 1))
        rise, fall = (to_milliseconds(f(Observer(LAT, LON), day, zone)) for f in (sunrise, sunset))
        if 200 <= ago < 209 or 40 <= ago < 42:  # a holiday, and a failed power supply
            continue
        if ago % 23 == 5:
            begins += int(chance.uniform(6, 13) * HOUR)
        ends, weather = min(ends, end - 60_000), chance.uniform(0.5, 1.4)
        spans["heard"].append((begins, ends))
        spans["seen"].append((max(begins, rise - HOUR // 2), min(ends, fall + HOUR // 2)))
        for guild, species, weight, peak, width in flock:
            away = abs((day.timetuple().tm_yday - peak + 182) % 365 - 182)
            usual = visits_a_day / 5 * weight * weather * np.exp(-0.5 * (away / width) ** 2)
            starts = _starts(chance, chance.poisson(usual), rise, fall, at_night=guild == "night")
            for start in starts[(starts >= begins) & (starts < ends)].tolist():
                seen = guild == "feeder" and rise < start < fall and chance.random() < 0.3
                writer.visit(species, start, seen=seen)
    writer.commit()
    _store_spans(data, station, spans)


def _starts(chance, count, rise, fall, *, at_night):
    """A dawn chorus, a lesser one at dusk, and some all day; never two within two minutes."""
    if not count:
        return np.array([], int)
    dawn = rise + HOUR * (chance.gamma(2, 0.8, count) - 1)
    dusk = fall + HOUR * chance.normal(-0.7, 0.6, count)
    part = chance.choice(3, count, p=(0.5, 0.15, 0.35))
    starts = np.choose(part, [dawn, dusk, chance.uniform(rise, fall, count)])
    if at_night:
        starts = np.where(part, fall, rise - 4 * HOUR) + chance.uniform(0.5, 3, count) * HOUR
    slots = np.unique(starts.astype(int) // 120_000)
    return slots * 120_000 + chance.integers(0, 50_000, len(slots))


def _store_spans(data, station, spans):
    engine = open_database(data / "zwitscher.db", writer=True)
    with engine.begin() as db:
        for modality, source in (("heard", "microphone"), ("seen", "feeder")):
            joined = []
            for start, end in (span for span in spans[modality] if span[0] < span[1]):
                adjoins = joined and joined[-1][1] == start
                joined.append((joined.pop()[0] if adjoins else start, end))
            where, previous = {"station": station, "source": source, "modality": modality}, None
            for start, end in (map(from_milliseconds, span) for span in joined):
                store_effort(db, Effort(**where, time=start, end=end))
                if previous and modality == "heard":
                    store_gap(
                        db, Gap(**where, time=previous, end=start, reason="source_interrupted")
                    )
                previous = end
    engine.dispose()


class _Writer:
    """The rows that fusion would have written, which would take it minutes."""

    def __init__(self, data, station, chance, end):
        self._data, self._station, self._chance, self._end = data, station, chance, end
        self._rows = {
            table: [] for table in "observations events tracks evidence media embeddings".split()
        }
        self._originals = {}
        open_database(data / "zwitscher.db", writer=True).dispose()
        (data / "media").mkdir(exist_ok=True)

    def visit(self, species, start, *, seen):
        age, luck = (self._end - start) / (24 * HOUR), self._chance.random(5).tolist()
        doubtful = age < 21 and luck[0] < 0.05
        score = round(0.4 + 0.3 * luck[1] if doubtful else 0.995 - 0.195 * luck[1] ** 1.5, 3)
        senses = ["heard"] if doubtful or not seen else ["heard", "seen"][luck[2] < 0.6 :]
        shown = age < 3 or doubtful or luck[3] < 0.03
        starred = shown and not doubtful and luck[3] < 0.003
        key, end = content_id(species.scientific_name, str(start)), start + 3000 * len(senses)
        grounds = "none" if doubtful else "clear_picture" if seen else "clear_sound"
        verdict = "confirmed" if shown and not doubtful and luck[4] < 0.04 else None
        row = {"id": key, "sequence": len(self._rows["observations"]) + 1, **species._asdict()}
        row |= {"station": self._station, "start": start, "end": end, "closed": True}
        row |= {"confidence": 1.0 if verdict else score, "best": score, "threshold": 0.8}
        row |= {"status": "retracted" if doubtful else "confirmed", "was_confirmed": not doubtful}
        row |= {"modality": "_and_".join(senses), "range_check": "expected", "grounds": grounds}
        row |= {"model": "BirdNET v2.4" if senses == ["heard"] else "SigLIP 2"}
        row |= {"evidence_count": len(senses), "verdict": verdict, "starred": starred}
        row |= {"note": "In the old apple tree." if starred and luck[4] < 0.5 else None}
        for sense, kind in (("heard", "clip"), ("seen", "photo")):
            row[kind] = "stored" if shown and sense in senses else None
        self._rows["observations"].append(row)
        for at, sense in enumerate(senses):
            self._event(row, species, sense, start + 3000 * at, shown=shown)

    def commit(self):
        with closing(sqlite3.connect(self._data / "zwitscher.db")) as db, db:
            db.execute("INSERT OR IGNORE INTO stations (name) VALUES (?)", [self._station])
            for table, rows in self._rows.items():
                if rows:
                    names, values = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
                    db.executemany(f"INSERT INTO {table} ({names}) VALUES ({values})", rows)

    def _event(self, visit, species, sense, start, *, shown):
        key, label, heard = content_id(visit["id"], sense), "_".join(species), sense == "heard"
        span, of_event = {"start": start, "end": start + 3000}, {"event_id": key}
        event = {"id": key, "station": self._station, "source": "microphone" if heard else "feeder"}
        event |= {"modality": sense, "model": "BirdNET v2.4" if heard else "SigLIP 2"}
        self._rows["events"].append(event | span | {"range_filtered": True, "stand_in": False})
        piece = {"label": label, "confidence": visit["best"], "grounds": visit["grounds"]}
        piece |= {"role": "counts", "observation_id": visit["id"]}
        self._rows["evidence"].append(of_event | piece)
        if not heard:
            candidates = [{"label": label, **species._asdict(), "confidence": visit["best"]}]
            track = {"revision": 0, "bird": 0.99, "settled": True}
            self._rows["tracks"].append(of_event | track | {"candidates": json.dumps(candidates)})
        if shown:
            kind, margin = ("clip", 1500) if heard else ("photo", 0)
            stored = {"kind": kind, "path": self._file(key, kind, species.scientific_name)}
            span = {"start": start - margin, "end": start + 3000 + margin}
            self._rows["media"].append(of_event | span | stored)
            vector = embedding(species.scientific_name, key).vector
            self._rows["embeddings"].append(of_event | {"vector": vector, "logits": "{}"})

    def _file(self, key, kind, name):
        path = f"media/{key}.{'opus' if kind == 'clip' else 'jpg'}"
        variant = SONGS.get(name, _OTHER_SONGS[len(name) % 3]) if kind == "clip" else len(name) % 5
        if original := self._originals.get(variant):
            (self._data / path).hardlink_to(original)
        else:
            self._originals[variant] = self._data / path
            made = encode_opus(song(variant, 6)) if kind == "clip" else _photo(variant)
            self._originals[variant].write_bytes(made)
        return path


def _warble():
    pitches = np.random.default_rng(3).uniform(1800, 5200, (14, 4))
    return np.concatenate([songs.note(0.2, each, rest=0.08) for each in pitches])


def _trill():
    phrase = [songs.note(0.04, [8000 - 150 * n, 5200 - 130 * n], rest=0.03) for n in range(20)]
    return np.concatenate([*phrase, songs.note(0.3, [3000, 6000, 2600], rest=0.9)] * 2)


_OTHER_SONGS = songs.chiffchaff, _warble, _trill


def _photo(variant):
    picture = garden((640, 480), seed=variant)
    colour = [(40, 190, 210), (190, 130, 60), (35, 35, 35), (50, 100, 200), (70, 100, 130)][variant]
    bird = drawn_bird(300, colour)
    height, width = bird.shape[:2]
    place, opacity = picture[130 : 130 + height, 170 : 170 + width], bird[..., 3:] / 255
    place[:] = place * (1 - opacity) + bird[..., :3] * opacity
    return to_jpeg(picture)
