"""Errors of a picture alone, and together with what BirdNET hears at the time.

Each photo of a species that has recordings is paired, ten times over, with recordings of that
species and of others.
"""

import json
import random
from collections import defaultdict
from unittest.mock import patch

import numpy as np
from rich.console import Console
from rich.progress import track
from rich.table import Table

from benchmarks import material
from tests import siglip_copy
from tests.support import SHARED_AUDIO, zwitscher
from zwitscher.messages import Track, content_id
from zwitscher_fusion import naming
from zwitscher_vision.candidates import Site
from zwitscher_vision.eyes import Eyes
from zwitscher_vision.offline import birds_in_photo
from zwitscher_vision.siglip.classifier import Siglip

TRACK = Track(id=content_id(), revision=0, bird=1, settled=True)
PAIRINGS = 10
OTHERS = 3
CASES = "Nothing", "Itself and three others", "Only three others", "Only its closest lookalike"
WEIGHTS = (10, naming.SONG_WEIGHT, 90)


def recordings():
    """For each species and recording: the best score of all that BirdNET hears in it."""
    result = zwitscher("analyze", SHARED_AUDIO / "species", "--format", "jsonl", seconds=1800)
    heard = defaultdict(dict)
    for row in sorted(map(json.loads, result.stdout.splitlines()), key=lambda r: r["confidence"]):
        heard[row["file"]][row["scientific_name"]] = row["confidence"]
    by_species = defaultdict(list)
    for row in material.rows("species"):
        by_species[row["scientific_name"]].append(heard[str(row["path"])])
    return by_species


def singers(case, truth, candidates, species, chance):
    others = chance.sample([each for each in species if each != truth], OTHERS)
    rivals = [each.scientific_name for each in candidates if each.scientific_name != truth]
    lookalike = [each for each in rivals if each in species][:1]
    return dict(zip(CASES, ([], [truth, *others], others, lookalike), strict=True))[case]


def outcomes(case, photos, sounds):
    """For each pairing: whether the best guess is right, and whether it is recorded."""
    chance = random.Random(0)
    for photo in photos * PAIRINGS:
        truth, candidates = photo["scientific_name"], photo["candidates"]
        playing = [
            chance.choice(sounds[s]) for s in singers(case, truth, candidates, sounds, chance)
        ]
        weakest_first = sorted((s for each in playing for s in each.items()), key=lambda s: s[1])
        best = next(iter(naming.with_songs(candidates, heard := dict(weakest_first))), None)
        named = naming.name_track(TRACK, candidates, heard)[1] != "unnamed_bird"
        yield bool(best) and best.scientific_name == truth, named


def main():
    photos = material.photos("species")
    listed = {photo["scientific_name"] for photo in photos}
    eyes = Eyes(None, Siglip(siglip_copy.fetch()), Site(listed.__contains__))
    with material.home():
        sounds = dict(recordings())
    photos = [photo for photo in photos if photo["scientific_name"] in sounds]
    for photo in track(photos, "Naming", transient=True):
        birds = birds_in_photo(eyes, photo["picture"])
        photo["candidates"] = birds[0].candidates if birds else ()

    table = Table("Photos", "Song's weight", "Singing", "Wrong", "Named", "Right of those named")
    for held_out, weight in [*((False, each) for each in WEIGHTS), (True, naming.SONG_WEIGHT)]:
        half = [photo for photo in photos if photo["held_out"] == held_out]
        for case in CASES:
            with patch.object(naming, "SONG_WEIGHT", weight):
                right, named = np.array(list(outcomes(case, half, sounds)), bool).T
            shares = (f"{each.mean():.1%}" for each in (~right, named, right[named]))
            title = f"{len(half)} {'held out' if held_out else 'tuning'}"
            table.add_row(title, f"{weight:g}", case, *shares)
        table.add_section()
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
