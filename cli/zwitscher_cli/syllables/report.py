"""The report: one HTML file that needs no other and no network."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template

from zwitscher.repertoires.overview import Overview, Period, Place, TypeView
from zwitscher_audio_classifier.syllables.examples import Specimen
from zwitscher_cli.syllables.folder import Memory

REPORT = "report.html"
MOST_EXAMPLE_BYTES = 6_000_000
MOST_TYPES_IN_TABLES, MOST_WEEKS = 24, 106
MAP_SIZE, MAP_MARGIN = 520, 40
SMALLEST_DOT, LARGEST_DOT = 11, 30


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def report(memory: Memory, shown: Overview) -> str:
    labels = {key: escape(label) for key, label in memory.repertoire.labels().items()}
    specimens = _affordable(shown, dict(memory.specimens))
    common = [kind.id for kind in shown.types[:MOST_TYPES_IN_TABLES]]
    recordings = memory.recordings.values()
    undated = sum(not each.start for each in recordings)
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    return page.substitute(
        summary=f"{counted(shown.syllables, 'syllable')} of {counted(len(shown.types), 'type')} in "
        f"{counted(len(recordings), 'recording')}, {shown.seconds / 60:,.1f} minutes in all."
        + (f" {shown.unsorted:,} fit no type and are unsorted." if shown.unsorted else ""),
        types="".join(_card(kind, specimens) for kind in shown.types) or _note("None was found."),
        map=_map(shown.types),
        cut=f"The {len(common)} commonest types are shown." * (len(common) < len(shown.types)),
        transitions=_transitions(shown, common, labels),
        motifs=_motifs(shown, labels),
        undated=_note(f"Left out for lack of a start time: {counted(undated, 'recording')}.")
        * bool(undated),
        hours=_activity("Hour", shown.hours, common, labels),
        weeks=_activity("Week", shown.weeks[-MOST_WEEKS:], common, labels),
    )


def _affordable(shown: Overview, specimens: Mapping[Place, Specimen]) -> dict[Place, Specimen]:
    """Every type's first example comes before any type's second."""
    ranked = [(rank, place) for kind in shown.types for rank, place in enumerate(kind.examples)]
    chosen, room = {}, MOST_EXAMPLE_BYTES
    for _, place in sorted(ranked, key=lambda item: item[0]):
        if specimen := specimens.get(place):
            room -= len(specimen.picture) + len(specimen.sound)
            if room >= 0:
                chosen[place] = specimen
    return chosen


def _card(kind: TypeView, specimens: Mapping[Place, Specimen]) -> str:
    examples = "".join(
        f'<button title="{escape(place.recording)}, {place.onset:.2f} s" '
        f'data-sound="{b64encode(specimen.sound).decode()}"><img alt="Play an example of '
        f'{kind.id}" src="data:image/jpeg;base64,{b64encode(specimen.picture).decode()}"></button>'
        for place in kind.examples
        if (specimen := specimens.get(place))
    )
    return (
        f'<article id="type-{kind.id}"><h3>{kind.id} <span>{escape(kind.name)}</span></h3>'
        f"<p>{counted(kind.syllables, 'syllable')}, {1000 * kind.seconds:.0f} ms, "
        f"{kind.low / 1000:.1f} to {kind.high / 1000:.1f} kHz</p><div>{examples}</div></article>"
    )


def _map(types: Sequence[TypeView]) -> str:
    if not types:
        return ""
    dots = []
    for kind in types:
        x, y = (MAP_MARGIN + share * (MAP_SIZE - 2 * MAP_MARGIN) for share in (kind.x, kind.y))
        size = (kind.syllables / max(types[0].syllables, 1)) ** 0.5
        dots.append(
            f'<a href="#type-{kind.id}"><title>{escape(kind.name or kind.id)}: '
            f'{counted(kind.syllables, "syllable")}</title><circle cx="{x:.0f}" cy="{y:.0f}" '
            f'r="{max(LARGEST_DOT * size, SMALLEST_DOT):.0f}"/>'
            f'<text x="{x:.0f}" y="{y:.0f}">{kind.id}</text></a>'
        )
    return f'<svg viewBox="0 0 {MAP_SIZE} {MAP_SIZE}">{"".join(dots)}</svg>'


def _transitions(shown: Overview, common: Sequence[str], labels: Mapping[str, str]) -> str:
    shares = {(step.source, step.target): step.share for step in shown.transitions}
    rows = []
    for source in common if shares else ():
        own = [shares.get((source, target), 0) for target in common]
        rows.append((labels[source], "".join(_shaded(round(100 * each), each) for each in own)))
    return _table(["From", *(labels[kind] for kind in common)], rows)


def _motifs(shown: Overview, labels: Mapping[str, str]) -> str:
    rows = [
        (
            " ".join(f'<a href="#type-{kind}">{labels[kind]}</a>' for kind in motif.types),
            f"<td>{motif.count:,}</td>",
        )
        for motif in shown.motifs
    ]
    return _table(["Motif", "Times"], rows)


def _activity(
    title: str, periods: Sequence[Period], common: Sequence[str], labels: Mapping[str, str]
) -> str:
    rates = [60 * each.syllables / max(each.seconds, 1e-3) for each in periods]
    rows = []
    for each, rate in zip(periods, rates, strict=True):
        counts = [each.by_type.get(kind, 0) for kind in common]
        cells = (
            f"<td>{each.seconds / 60:,.1f}</td><td>{each.syllables:,}</td>"
            f'<td class="bar" style="--share:{rate / max(*rates, 1e-9):.2f}">{rate:,.1f}</td>'
            f"<td>{each.types}</td>"
        )
        shaded = "".join(_shaded(count, count / max(*counts, 1)) for count in counts)
        rows.append((each.period, cells + shaded))
    header = [title, "Minutes", "Syllables", "A minute", "Types"]
    return _table([*header, *(labels[kind] for kind in common)], rows) if rows else ""


def _shaded(number: int, share: float) -> str:
    return f'<td class="shade" style="--share:{share:.2f}">{number or ""}</td>'


def _table(header: Sequence[str], rows: Sequence[tuple[str, str]]) -> str:
    if not rows:
        return _note("There is too little song for this.")
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "".join(f'<tr><th scope="row">{title}</th>{cells}</tr>' for title, cells in rows)
    return f'<div class="wide" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'


def _note(text: str) -> str:
    return f"<p>{text}</p>"
