"""The recordings that scenes are made of: voices, birds, and what else a garden sounds like."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import soxr
import torch
from torch import Tensor

from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import Recording as SoundFile
from zwitscher.sound import SAMPLE_RATE
from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.corpus import HELD_OUT_PERCENT, Recording, Split
from zwitscher_lab.manifest import forbids_derivatives, read_table

VOICES = "voices"
MOST_BLOCKS = 10  # 30 s of a recording
# Folders of noise in which people can be heard, or something too like them to learn against.
WITH_PEOPLE = frozenset(
    "children_playing crowd crying_baby music sneezing speech street_music".split()
)
# Birds with the pitch or the overtones of a person. They are few in any collection.
VOICE_LIKE_GENERA = frozenset(
    """Aegolius Asio Athene Bubo Glaucidium Gymnasio Megascops Ninox Otus Strix Surnia Tyto
    Columba Columbina Geopelia Geotrygon Patagioenas Spilopelia Streptopelia Turtur Zenaida
    Centropus Coccyzus Cuculus Upupa Podargus Dacelo Coloeus Corvus Garrulus Nucifraga Pica
    Aix Alopochen Anas Anser Aythya Branta Clangula Cygnus Mareca Somateria Spatula Tadorna
    Ardea Botaurus Egretta Ixobrychus Nycticorax Phalacrocorax Antigone Grus Gavia Podiceps
    Alca Chroicocephalus Fratercula Larus Rissa Uria Gallus Lagopus Lyrurus Pavo Phasianus
    """.split()
)


@dataclass(frozen=True)
class Sound:
    recording: Recording
    samples: Tensor  # at `RATE`, as float16 with a peak of 1


class Shelf:
    """Sounds to draw from. Rare labels are drawn more than their share."""

    def __init__(self, sounds: Sequence[Sound]) -> None:
        self._samples = [sound.samples for sound in sounds]
        counts = Counter(sound.recording.label for sound in sounds)
        self._chances = torch.tensor([counts[sound.recording.label] ** -0.5 for sound in sounds])

    def draw(self, count: int) -> list[Tensor]:
        chosen = torch.multinomial(self._chances, count, replacement=True)
        return [self._samples[index] for index in chosen.tolist()]


class Shelves:
    def __init__(self, sounds: Sequence[Sound]) -> None:
        def of(*folders: str) -> list[Sound]:
            return [sound for sound in sounds if sound.recording.folder in folders]

        birds = of("species")
        self.voices, self.birds, self.noise = Shelf(of(VOICES)), Shelf(birds), Shelf(of("noise"))
        self.voice_like = Shelf([each for each in birds if is_voice_like(each.recording)] or birds)
        self.fields = Shelf(of("soundscapes") or birds)


def is_voice_like(recording: Recording) -> bool:
    return recording.label.partition(" ")[0] in VOICE_LIKE_GENERA


def has_people(recording: Recording) -> bool:
    return recording.folder == "noise" and recording.path.parent.name in WITH_PEOPLE


def read_voices(folder: Path) -> list[Recording]:
    """A speaker is either in training or in validation. The benchmark brings its own voices."""
    rows = read_table(folder / "manifest.csv", ("file", "speaker", "licence", "credit"))
    return [
        Recording(
            path=folder / row["file"],
            folder=VOICES,
            label=row["speaker"],
            licence=row["licence"],
            credit=row["credit"],
            origin=row.get("origin", ""),
            split=_split_of(row["speaker"]),
            events=None,
        )
        for row in rows
        if not forbids_derivatives(row["licence"])
    ]


def load(recordings: Iterable[Recording]) -> list[Sound]:
    """Names every file that cannot be used, all in one go."""
    sounds, problems = [], []
    for recording in recordings:
        try:
            sounds.append(Sound(recording, _beginning(recording.path)))
        except ZwitscherError as error:
            problems.append(f"  {recording.path}: {error}")
    if problems:
        raise ZwitscherError("\n".join(["These recordings cannot be read:", *problems]))
    return sounds


def _split_of(speaker: str) -> Split:
    held_out = zlib.crc32(speaker.encode()) % 100 < HELD_OUT_PERCENT
    return Split.VALIDATION if held_out else Split.TRAIN


def _beginning(path: Path) -> Tensor:
    with SoundFile(path) as file:
        blocks = list(islice(file.blocks(), MOST_BLOCKS))
    if not blocks:
        raise ZwitscherError("it holds no sound")
    samples = soxr.resample(np.concatenate(blocks), SAMPLE_RATE, RATE)
    samples -= samples.mean()
    return torch.from_numpy(samples / max(float(np.abs(samples).max()), 1e-9)).half()
