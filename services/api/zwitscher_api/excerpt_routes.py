"""A syllable or a motif, cut from its clip at each request, so that no copy outlives that."""

import threading
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Query, Response

from zwitscher.errors import ZwitscherError
from zwitscher.media.stored import read_stored
from zwitscher.sound import SAMPLE_RATE, Samples
from zwitscher_api.context import Station
from zwitscher_api.spectrogram import draw_spectrogram

router = APIRouter()

# One syllable alone is over before the ear has caught it, so some of its song comes with it.
# The picture needs that too, or it would take a long whistle for the background.
SHORTEST_SECONDS, MARGIN_SHARE, LONGEST_MARGIN_SECONDS = 0.6, 0.4, 0.4
AROUND_GAIN, FADE_SECONDS, PEAK = 0.15, 0.02, 0.6
LATEST_SECOND = 120
FAULTS: dict[int | str, dict[str, Any]] = {
    404: {"description": "No confirmed visit has this clip, or no longer."},
    409: {"description": "The clip is damaged."},
}
_cutting = threading.Lock()


def span_around(onset: float, offset: float) -> tuple[float, float]:
    length = offset - onset
    margin = max(
        (SHORTEST_SECONDS - length) / 2, min(MARGIN_SHARE * length, LONGEST_MARGIN_SECONDS)
    )
    return round(onset - margin, 3), round(offset + margin, 3)


class Excerpt:
    def __init__(
        self,
        station: Station,
        event_id: str,
        onset: Annotated[float, Query(ge=0, le=LATEST_SECOND)],
        offset: Annotated[float, Query(ge=0, le=LATEST_SECOND)],
    ) -> None:
        self._station, self._event_id = station, event_id
        self.onset, self.offset = sorted((onset, offset))
        self.first, self.last = span_around(self.onset, self.offset)

    def samples(self) -> Samples:
        """Silent where it reaches beyond the clip."""
        from zwitscher.media.stored_clip import decode_clip  # PyAV, only once somebody looks

        if not (origin := self._station.history.origins([self._event_id]).get(self._event_id)):
            raise HTTPException(404, "No confirmed visit has this clip.")
        try:
            clip = decode_clip(read_stored(self._station.settings().data, origin.path))
        except FileNotFoundError:
            raise HTTPException(404, "The clip's file is gone.") from None
        except ZwitscherError as error:
            raise HTTPException(409, str(error)) from None
        if self.onset * SAMPLE_RATE >= len(clip):
            raise HTTPException(404, "The clip ends before that.")
        first, last = round(self.first * SAMPLE_RATE), round(self.last * SAMPLE_RATE)
        return np.pad(clip[max(first, 0) : last], (max(-first, 0), max(last - len(clip), 0)))


@router.get(
    "/excerpts/{event_id}/sound",
    response_class=Response,
    responses={200: {"content": {"audio/ogg": {}}}, **FAULTS},
)
def get_sound(excerpt: Annotated[Excerpt, Depends()]) -> Response:
    """From `onset` to `offset`, with a little of what lies around it turned down."""
    from zwitscher.media.opus import encode_opus

    with _cutting:
        samples = excerpt.samples()
        seconds = excerpt.first + np.arange(len(samples)) / SAMPLE_RATE
        outside = np.maximum(excerpt.onset - seconds, seconds - excerpt.offset)
        from_edge = np.minimum(seconds - excerpt.first, excerpt.last - seconds)
        gains = np.interp(outside, [0, FADE_SECONDS], [1, AROUND_GAIN])
        shaped = samples * gains * np.minimum(from_edge / FADE_SECONDS, 1)
        even = shaped * PEAK / max(np.abs(shaped).max(), 1e-4)
        return Response(encode_opus(even.astype(np.float32)), media_type="audio/ogg")


@router.get(
    "/excerpts/{event_id}/spectrogram",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}, **FAULTS},
)
def get_spectrogram(excerpt: Annotated[Excerpt, Depends()]) -> Response:
    """Of the same span, drawn as an observation's spectrogram is."""
    with _cutting:
        return Response(draw_spectrogram(excerpt.samples()), media_type="image/png")
