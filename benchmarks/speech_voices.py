"""Makes the synthetic voices for `benchmarks.speech`: a folder for each synthesiser."""

import argparse
import subprocess
from pathlib import Path

from tests.support.speech import ESPEAK_VOICES, SENTENCES, espeak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", type=Path, nargs="*", help="ONNX files of rhasspy/piper-voices")
    parser.add_argument("--piper", default="piper", help="the program of the piper-tts package")
    options = parser.parse_args()
    for voice in ESPEAK_VOICES:
        folder = options.folder / ("espeak-ng, whispered" if "whisper" in voice else "espeak-ng")
        folder.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(SENTENCES):
            espeak("espeak-ng", folder / f"{voice}-{number}.wav", text, voice)
    for model in options.models:
        folder = options.folder / "Piper" / model.stem
        command = [options.piper, "--model", model, "--output-dir", folder]
        subprocess.run(command, input="\n".join(SENTENCES), text=True, check=True)


if __name__ == "__main__":
    main()
