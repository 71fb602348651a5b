"""Fits the weights of the decision's clues, and shows what each clue is worth on unseen clips.

`zwitscher evaluate` measures the station itself, with the weights that it has.
"""

import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import soxr
from sklearn.linear_model import LogisticRegression

from benchmarks import material
from zwitscher.chances import chance_of
from zwitscher.media.recording import read_recording
from zwitscher.observations import FAINTLY_HEARD, SURE_BY_SOUND
from zwitscher.settings import load_settings
from zwitscher.sound import CHUNK_SAMPLES, CLIP_MARGIN_SAMPLES, SAMPLE_RATE
from zwitscher.times import ALL_YEAR
from zwitscher_audio_classifier.decision.ear import Ear
from zwitscher_audio_classifier.decision.weighing import Weights, rarity
from zwitscher_audio_classifier.loading import local_range
from zwitscher_audio_classifier.occurrence import worldwide
from zwitscher_cli.terminal import prepare_aloud
from zwitscher_fusion.visits import REPEAT_WEIGHT
from zwitscher_gate.judge import Judge

FOLDS = 5
LEAST_LOGIT = -4.5
LOUD_NEIGHBOURS = {"siren", "dog", "engine_idling", "car_horn", "drilling", "chainsaw", "gun_shot"}
# Clean recordings are far easier than a garden, and noise is far more of a day than of this data.
SHARES = {
    "field": 1,
    "field in noise": 1,
    "species": 0.1,
    "species in noise": 0.1,
    "noise": 3,
    "retuned noise": 1,
}


@dataclass
class Clip:
    kind: str
    group: str
    sound: np.ndarray
    present: set


def clips():
    rng = np.random.default_rng(0)
    neighbours = []

    def in_noise(sound):
        noise = np.resize(neighbours[rng.integers(len(neighbours))], len(sound))
        return sound + noise * sound.std() * np.float32(10 ** rng.uniform(-0.5, 0.75))

    for row in material.rows("noise"):
        sound, group = read_recording(row["path"]), row["source_recording"]
        yield Clip("noise", group, sound, set())
        for speed in (0.7, 1.3, 1.7):
            faster = soxr.resample(sound, SAMPLE_RATE * speed, SAMPLE_RATE)
            yield Clip("retuned noise", group, faster, set())
        if row["path"].parent.name in LOUD_NEIGHBOURS and sound.any():
            neighbours.append(sound / sound.std())
    for path, present in material.field_clips().items():
        sound = read_recording(path)
        yield Clip("field", path.name, sound, present)
        yield Clip("field in noise", path.name, in_noise(sound), present)
    for row in material.rows("species"):
        sound, present = read_recording(row["path"]), {row["scientific_name"]}
        yield Clip("species", row["credit"], sound, present)
        yield Clip("species in noise", row["credit"], in_noise(sound[:CHUNK_SAMPLES]), present)


def candidates():
    """A row for each window and bird worth a thought, and how much there is to find."""
    settings = load_settings(**material.PLACE)
    ear, judge, local = (
        Ear(material.birdnet()),
        Judge(settings),
        local_range(settings, prepare_aloud),
    )
    spread = worldwide(ear.classifier.description.file.parent)
    rows, totals = defaultdict(list), defaultdict(int)
    for number, clip in enumerate(clips()):
        totals[clip.kind] += len(clip.present)
        for start in range(0, len(clip.sound), CHUNK_SAMPLES):
            samples = clip.sound[start : start + CHUNK_SAMPLES]
            if not (verdict := judge(samples)).bird:
                continue
            lead = clip.sound[max(start - CLIP_MARGIN_SAMPLES, 0) : start]
            first = ear.first_look(samples, lead)
            for again, looks in enumerate((first, ear.look_again(first))):
                best, table = ear.clues(looks, verdict.score)
                for at in np.flatnonzero(table[:, 0] >= LEAST_LOGIT):
                    name = ear.classifier.species_at(best[at]).scientific_name
                    score = local.score(name, ALL_YEAR)
                    rows[again].append(
                        {
                            "kind": clip.kind,
                            "fold": zlib.crc32(clip.group.encode()) % FOLDS,
                            "pair": f"{number} {name}",
                            "right": name in clip.present,
                            "expected": score >= local.threshold,
                            "rarity": rarity(score),
                            "worldwide": rarity(spread[name]),
                            "clues": table[at],
                        }
                    )
    columns = {k: {key: np.array([r[key] for r in v]) for key in v[0]} for k, v in rows.items()}
    return columns[False], columns[True], totals


def design(rows, located):
    """In the order of `Weights`, with the rows that count."""
    place = np.stack(
        [rows["rarity" if located else "worldwide"], np.full(len(rows["kind"]), not located)],
        axis=1,
    )
    return np.hstack([rows["clues"], place]), rows["expected"] | (not located)


def fitted(rows, used, among=True):
    tables, masks = zip(design(rows, False), design(rows, True), strict=True)
    # Another local bird in a clean recording may well be there, unlabelled.
    known = ~np.char.startswith(rows["kind"], "species") | rows["right"] | ~rows["expected"]
    shares = np.array([SHARES[kind] for kind in rows["kind"]]) * known * among
    model = LogisticRegression(C=100, fit_intercept=False, max_iter=1000)
    model.fit(np.vstack(tables) * used, np.tile(rows["right"], 2), np.concatenate(masks * shares))
    return model.coef_[0] * used


def figures(rows, totals, without=(), repeats=REPEAT_WEIGHT):
    used = np.array([name not in without for name in Weights._fields])
    weights = np.array([fitted(rows, used, rows["fold"] != fold) for fold in range(FOLDS)])
    cells = []
    for located in (False, True):
        table, counts = design(rows, located)
        chances = chance_of((table * weights[rows["fold"]]).sum(axis=1)) * counts
        visits = defaultdict(lambda: [0, 0])
        for at in np.flatnonzero(chances >= FAINTLY_HEARD):
            visits[rows["kind"][at], rows["right"][at], rows["pair"][at]].append(chances[at])
        records = defaultdict(int)
        for (kind, right, _), each in visits.items():
            second, best = sorted(each)[-2:]
            records[kind, right] += 1 - (1 - best) * (1 - repeats * second) >= SURE_BY_SOUND
        right, wrong = records["field", True], records["field", False]
        cells.append(
            f"{right / totals['field']:6.1%} {right / (right + wrong):6.1%} "
            f"{records['field in noise', True] / totals['field']:8.1%} "
            f"{records['species', True] / totals['species']:7.1%} "
            f"{records['noise', False]:5} {records['retuned noise', False]:7}"
        )
    return " | ".join(cells)


def report(one_look, rows, totals):
    header = " found  right in noise species noise retuned"
    print(f"{'':22}{'Without a location':47}With one\n{'':22}{header} | {header}")
    print(f"{'All clues':22}{figures(rows, totals)}")
    print(f"{'without second looks':22}{figures(one_look, totals)}")
    print(f"{'without repeats':22}{figures(rows, totals, repeats=0)}")
    for clue in ("rival", "gate", "other_sound", "rarity"):
        print(f"{'without ' + clue:22}{figures(rows, totals, [clue])}")
    print(Weights(*fitted(rows, np.ones(len(Weights._fields))).round(2).tolist()))


if __name__ == "__main__":
    with material.home():
        report(*candidates())
