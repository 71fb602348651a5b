"""Which syllables of a visit's clips are the bird's own, each of them once. No I/O."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import numpy as np
import soxr

from zwitscher.sound import SAMPLE_RATE, Samples
from zwitscher.store.song_clips import SongClip
from zwitscher_audio_classifier.syllables.scene import FRAME_SECONDS, HERTZ, RATE, spectrogram
from zwitscher_audio_classifier.syllables.segments import Syllable, find_syllables
from zwitscher_audio_classifier.syllables.tally import SONG_PAUSE_SECONDS

CUT_OFF_SECONDS = 0.02
# Below the loud syllables of the window that was judged, which are taken for the bird's.
BACKGROUND_DB, LOUD_SHARE = 12.0, 0.9
LEAST_CLARITY_DB = 8.0
QUIET_SHARE = 0.2


@dataclass(frozen=True)
class Share:
    """A clip from where its visit's earlier ones end, and the seconds of it that this skips."""

    clip: SongClip
    skipped: float

    @property
    def seconds(self) -> float:
        return self.second_of(self.clip.end) - self.skipped

    def second_of(self, moment: datetime) -> float:
        return (moment - self.clip.start).total_seconds()


def shares_of(clips: Iterable[SongClip]) -> Iterator[Share]:
    """Each moment of a visit is in one at most, even if two microphones have it."""
    in_order = sorted(clips, key=lambda clip: (clip.visit_id, clip.start, clip.event_id))
    for _, of_visit in groupby(in_order, lambda clip: clip.visit_id):
        reached = None
        for clip in of_visit:
            if clip.end > (begins := max(reached or clip.start, clip.start)):
                yield Share(clip, (begins - clip.start).total_seconds())
                reached = clip.end


def own_syllables(samples: Samples, share: Share) -> list[tuple[Syllable, float]]:
    """Each with its clarity: the decibels by which it stands out of its band's noise."""
    last = len(samples) / SAMPLE_RATE - CUT_OFF_SECONDS
    whole = [s for s in find_syllables([samples]) if s.onset > CUT_OFF_SECONDS and s.offset < last]
    if not whole:
        return []
    power = spectrogram(soxr.resample(samples, SAMPLE_RATE, RATE))
    levels, noises = np.array([_level_and_noise(power, each) for each in whole]).T
    first, end = share.second_of(share.clip.window_start), share.second_of(share.clip.window_end)
    judged = np.array([each.offset > first and each.onset < end for each in whole])
    clear = levels - noises >= LEAST_CLARITY_DB
    if not (judged & clear).any():
        return []
    near = levels >= np.quantile(levels[judged & clear], LOUD_SHARE) - BACKGROUND_DB
    return [
        (whole[at], float(levels[at] - noises[at]))
        for song in _songs(whole, np.flatnonzero(clear & near).tolist())
        if judged[song].any()  # the model has not heard the margins
        for at in song
        if whole[at].onset >= share.skipped - CUT_OFF_SECONDS
    ]


def _level_and_noise(power: np.ndarray, syllable: Syllable) -> tuple[float, float]:
    band = power[:, (syllable.low <= HERTZ) & (syllable.high >= HERTZ)].sum(axis=1) + 1e-20
    own = band[int(syllable.onset / FRAME_SECONDS) : int(syllable.offset / FRAME_SECONDS) + 1]
    return 10 * np.log10(own.mean()), 10 * np.log10(np.quantile(band, QUIET_SHARE))


def _songs(syllables: list[Syllable], chosen: list[int]) -> list[list[int]]:
    songs: list[list[int]] = []
    for at in chosen:
        if not songs or syllables[at].onset - syllables[songs[-1][-1]].offset > SONG_PAUSE_SECONDS:
            songs.append([])
        songs[-1].append(at)
    return songs
