"""The network that says, for every 40 ms of a clip, whether somebody is talking."""

import torch
from torch import Tensor, nn

from zwitscher_lab.gate.features import levels
from zwitscher_lab.voice.features import SPECTROGRAM
from zwitscher_lab.voice.intelligibility import LOWEST_BAND

FRAMES_PER_VERDICT = 2
WIDTH = 128
DILATIONS = (1, 2, 4, 8)  # together they reach 0.6 s to either side


def _layer(
    inputs: int,
    outputs: int,
    kernel: tuple[int, int] = (3, 3),
    stride: tuple[int, int] = (1, 1),
    dilation: int = 1,
) -> nn.Module:
    padding = (kernel[0] // 2, kernel[1] // 2 * dilation)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self[0](features)
        return features + change


class VoiceNetwork(nn.Module):
    """Harmonics and formants, then how they move. Its input is mel power."""

    def __init__(self) -> None:
        super().__init__()
        self.patterns = nn.Sequential(
            nn.Conv2d(3, 16, (5, 3), stride=(2, 1), padding=(2, 1)),
            nn.ReLU(inplace=True),
            _layer(16, 32, stride=(2, FRAMES_PER_VERDICT)),
            _Residual(_layer(32, 32)),
            _layer(32, 64, stride=(2, 1)),
            _Residual(_layer(64, 64)),
            # The pitch of a pattern matters here, so the bands are not pooled.
            nn.Conv2d(64, WIDTH, (SPECTROGRAM.bands // 8, 1), bias=False),
            nn.BatchNorm2d(WIDTH),
            nn.ReLU(inplace=True),
        )
        self.course = nn.Sequential(
            *(_Residual(_layer(WIDTH, WIDTH, (1, 3), dilation=each)) for each in DILATIONS),
            nn.Conv2d(WIDTH, 1 + SPECTROGRAM.bands, 1),
        )

    def forward(self, mel: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of speech, [batch, verdicts], and of its share of each band."""
        pictures = levels(mel)
        # Noise has deep random dips on a log scale. This picture keeps only what rises.
        peaks = nn.functional.softplus(2 * pictures[:, 1:] - 1)
        pictures = torch.cat([pictures, peaks], 1).contiguous(memory_format=torch.channels_last)
        logits = self.course(self.patterns(pictures))[:, :, 0].float()
        return logits[:, 0], logits[:, 1:]


def clip_logits(logits: Tensor) -> Tensor:
    """The best 200 ms: as long as a short word, and longer than most of a bird's lucky hits."""
    return nn.functional.avg_pool1d(logits[:, None], 5, stride=1)[:, 0].amax(dim=1)


def speech_scores(logits: Tensor, share_logits: Tensor) -> Tensor:
    """From 0 to 1. The less of the sound is the voice's, the surer the network has to be.

    It also finds murmurs far off, in which no word can be made out, and cattle sound like those.
    """
    share = torch.sigmoid(share_logits[:, LOWEST_BAND:]).mean(dim=1)
    return torch.sigmoid(clip_logits(logits + 2 * torch.log(share + 1e-6)))


class VoiceFinder(nn.Module):
    """What is exported: from the waveform to a score for speech anywhere in it."""

    def __init__(self, network: VoiceNetwork) -> None:
        super().__init__()
        self.spectrogram = SPECTROGRAM
        self.network = network

    def forward(self, waveform: Tensor) -> Tensor:
        return speech_scores(*self.network(self.spectrogram(waveform)))
