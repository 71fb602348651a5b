"""One run: new recordings join the folder's repertoire, and its tables and report are renewed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from zwitscher.errors import ZwitscherError
from zwitscher.media.recording import Recording
from zwitscher.repertoires.overview import Overview, Place
from zwitscher_audio_classifier.syllables.examples import cut_specimens
from zwitscher_audio_classifier.syllables.overview import overview
from zwitscher_audio_classifier.syllables.repertoire import Heard, Sorter
from zwitscher_audio_classifier.syllables.segments import find_syllables
from zwitscher_audio_classifier.syllables.tally import Tally
from zwitscher_cli.recordings.scan import Scan
from zwitscher_cli.syllables import names, tables
from zwitscher_cli.syllables.enrolment import address_of, enrol, path_of
from zwitscher_cli.syllables.folder import Folder, Memory
from zwitscher_cli.syllables.report import REPORT, counted, report
from zwitscher_cli.syllables.station_clips import StationClips


def study(
    paths: Sequence[Path],
    output: Path,
    name_options: Sequence[str],
    sorter: Sorter | None,
    clips: StationClips | None = None,
) -> None:
    folder = Folder(output)
    memory = folder.memory
    if not paths and not clips and not memory.recordings:
        raise ZwitscherError(f"There is no repertoire in {output} yet. Name some recordings.")
    scan = Scan(paths, workers=1) if paths else None
    stems = enrol(scan.files, memory) if scan else {}
    new = clips.enrol(memory) if clips else stems.values()
    own_files = [name for stem in new for name in tables.files_of(stem)]
    for name in (REPORT, names.NAMES, *tables.SUMMARY_FILES, *own_files):
        folder.claim(name)
    # Names come before the long work, so that a mistake in one costs nothing.
    names_table = names.read_names(output / names.NAMES)
    names.apply_table(names_table, memory.repertoire)
    for type_id, name in names.parse_options(name_options):
        memory.repertoire.name(type_id, name)
    output.mkdir(parents=True, exist_ok=True)

    if scan:
        _learn(_heard(scan, stems, memory), memory, sorter)
    if clips:
        _learn(clips.heard(memory), memory, sorter)
    if memory.recordings:
        shown = _overview(memory)
        _collect_specimens(memory, shown)
        files = tables.all_tables(memory, shown)
        files[names.NAMES] = tables.as_csv(names.name_rows(names_table, memory.repertoire))
        files[REPORT] = report(memory, shown).encode()
        folder.write(files, read_in=names.NAMES)
        print(_summary(shown, len(memory.recordings), output))
    if source := scan or clips:
        source.raise_for_faults()


def _heard(scan: Scan, stems: Mapping[Path, str], memory: Memory) -> Iterator[Heard]:
    given = {address_of(file): file for file in scan.files}
    for earlier in memory.recordings.values():
        if earlier.fault and earlier.address in given:
            scan.note_fault(given[earlier.address], earlier.fault)
    scan.files = list(stems)
    for take, windows in scan.run(lambda piece: piece.samples, show_progress=True):
        stem = stems[take.path]
        for syllable in find_syllables(window.result for window in windows):
            yield Heard(stem, syllable)
        known = memory.recordings[stem]
        known.start, known.seconds, known.fault = take.start, take.seconds, take.fault
        if not take.seconds:
            del memory.recordings[stem]
    scan.files = list(given.values())


def _learn(heard: Iterable[Heard], memory: Memory, sorter: Sorter | None) -> None:
    for each, type_id in memory.repertoire.learn(heard, sorter):
        found = each.syllable
        row = found.onset, found.offset, found.low, found.high, type_id
        memory.recordings[each.recording].rows.append(row)


def _overview(memory: Memory) -> Overview:
    tally = Tally()
    for each in memory.recordings.values():
        notes = ((onset, offset, kind) for onset, offset, _, _, kind in each.rows)
        tally.add(notes, each.seconds, each.start, each.skipped)
    return overview(memory.repertoire, tally)


def _collect_specimens(memory: Memory, shown: Overview) -> None:
    """They are kept, since the recordings may be on a card that is gone next time."""
    kept = dict(memory.specimens)
    places = [place for kind in shown.types for place in kind.examples]
    missing: dict[str, list[Place]] = {}
    for place in places:
        if place not in kept and place.recording in memory.recordings:
            missing.setdefault(place.recording, []).append(place)
    for stem, wanted in missing.items():
        with suppress(ZwitscherError), Recording(path_of(memory.recordings[stem])) as recording:
            kept.update(cut_specimens(recording.blocks(), wanted))
    memory.specimens = [(place, kept[place]) for place in places if place in kept]


def _summary(shown: Overview, recordings: int, output: Path) -> str:
    where = f"in {counted(recordings, 'recording')}"
    if not shown.syllables:
        return f"No syllables {where}."
    found = f"{counted(shown.syllables, 'syllable')} of {counted(len(shown.types), 'type')} {where}"
    unsorted = f", {shown.unsorted:,} of them unsorted" if shown.unsorted else ""
    return f"{found}{unsorted}. Open {output / REPORT}"
