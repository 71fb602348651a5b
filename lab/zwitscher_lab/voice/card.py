"""The papers that go with a trained voice network: its model card and its credits."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from zwitscher_audio_classifier.speech.under_birds import UnderBirds
from zwitscher_lab.corpus import Recording
from zwitscher_lab.gate.card import write_credits
from zwitscher_lab.papers import NOT_STATED, table
from zwitscher_lab.training import Run

CARD = """\
# Model card: a voice under birds

A small network that says whether somebody talks in six seconds of sound, so that the station does
not store them. It recognises neither words nor speakers.

| | |
| --- | --- |
| File | `{model}`, {kilobytes:.0f} kB |
| Input | `samples`: float32 [1, 96000], mono, 16 kHz, at any gain |
| Output | `speech`: a score from 0 to 1. Withhold the clip at {threshold} or more |
| Training | `zwitscher train voice`: {steps} steps, seed {seed} |
| Labels | Known from mixing; the recordings of birds and noise are taken to hold no speech |
| Accuracy and limits | `docs/speech.md` |

## Licence

The weights are under CC BY-NC-SA 4.0, not under the licence of the code: much of the data allows
only non-commercial use. Some recordings are under other share-alike terms (CC BY-SA, GPL); we do
not regard the weights as adaptations of them.

## Data

`CREDITS.csv` names the author and licence of each recording used in training or validation.
The model holds none of their sound and cannot produce any.

{licences}

No recording marked no-derivatives was used. Recordings whose Creative Commons variant is unknown,
or which state no licence, were used. Their terms have not been confirmed at the origin.
"""


def write_card(model: Path, runs: Sequence[Run], used: Sequence[Recording]) -> None:
    licences = Counter((each.folder, each.licence or NOT_STATED) for each in used)
    card = CARD.format(
        model=model.name,
        kilobytes=model.stat().st_size / 1000,
        threshold=UnderBirds(model).threshold,
        steps=" + ".join(str(run.steps) for run in runs),
        seed=runs[0].seed,
        licences=table(
            ("Folder", "Licence as given with the data", "Recordings"),
            ((*kind, count) for kind, count in sorted(licences.items())),
        ),
    )
    model.with_name("MODEL_CARD.md").write_text(card, encoding="utf-8")
    write_credits(model.with_name("CREDITS.csv"), used)
