"""What a trained network still takes for speech. Mostly it is rare, so scenes seldom hold it."""

from collections.abc import Sequence

import torch

from zwitscher_audio_classifier.speech.under_birds import RATE
from zwitscher_lab.training import fast_precision
from zwitscher_lab.voice.features import mel_power, short_spectra
from zwitscher_lab.voice.network import VoiceNetwork, speech_scores
from zwitscher_lab.voice.sounds import VOICES, Shelf, Sound

PIECE_SAMPLES = 3 * RATE
BATCH_SIZE = 32


def find_mistakes(network: VoiceNetwork, sounds: Sequence[Sound], share: float) -> Shelf:
    """That share of the pieces of birds and noise which has the highest scores for speech."""
    pieces = [
        Sound(sound.recording, sound.samples[start : start + PIECE_SAMPLES])
        for sound in sounds
        if sound.recording.folder != VOICES
        for start in range(0, max(len(sound.samples) - PIECE_SAMPLES, 0) + 1, PIECE_SAMPLES)
    ]
    scores = []
    for first in range(0, len(pieces), BATCH_SIZE):
        batch = pieces[first : first + BATCH_SIZE]
        waves = torch.zeros(len(batch), PIECE_SAMPLES)
        for wave, piece in zip(waves, batch, strict=True):
            wave[: len(piece.samples)] = piece.samples
        mel = mel_power(short_spectra(waves))
        with torch.no_grad(), fast_precision():
            scores.append(speech_scores(*network(mel)))
    worst = torch.cat(scores).topk(max(1, round(share * len(pieces)))).indices
    return Shelf([pieces[index] for index in worst.tolist()])
