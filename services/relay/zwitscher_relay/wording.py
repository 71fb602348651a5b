"""What relay says to people, in the two languages of the dashboard."""

from collections.abc import Callable

GERMAN = {
    "Last species": "Letzte Art",
    "Last visit": "Letzter Besuch",
    "Species today": "Arten heute",
    "Visits today": "Besuche heute",
    "Visit": "Besuch",
    "Last photo": "Letztes Foto",
    "Microphone {name}": "Mikrofon {name}",
    "Camera {name}": "Kamera {name}",
    "{name} present": "{name} anwesend",
    "First ever: {name}": "Zum ersten Mal: {name}",
    "First of the year: {name}": "Zum ersten Mal in diesem Jahr: {name}",
    "{name} is here": "{name} ist da",
    "Heard at {station} on {day} at {time}, {share}% sure.": (
        "Gehört bei {station} am {day} um {time} Uhr, zu {share} % sicher."
    ),
    "Seen at {station} on {day} at {time}, {share}% sure.": (
        "Gesehen bei {station} am {day} um {time} Uhr, zu {share} % sicher."
    ),
    "Heard and seen at {station} on {day} at {time}, {share}% sure.": (
        "Gehört und gesehen bei {station} am {day} um {time} Uhr, zu {share} % sicher."
    ),
    "{moment.day} {moment:%b}": "{moment.day}.{moment.month}.",
    "{station} on {day}": "{station} am {day}",
    "Species: {species}. Visits: {visits}. Hours listened: {hours}.": (
        "Arten: {species}. Besuche: {visits}. Stunden zugehört: {hours}."
    ),
    "First ever: {names}.": "Zum ersten Mal: {names}.",
    "First of the year: {names}.": "Zum ersten Mal in diesem Jahr: {names}.",
    "Most often: {names}.": "Am häufigsten: {names}.",
    "{station} has stopped hearing": "{station} hört nichts mehr",
    "{station} has stopped seeing": "{station} sieht nichts mehr",
    "{station} hears again": "{station} hört wieder",
    "{station} sees again": "{station} sieht wieder",
    "Nothing from {name} has been analysed since {day} at {time}.": (
        "Von {name} wurde seit dem {day} um {time} Uhr nichts mehr ausgewertet."
    ),
    "{name} has been working again since {day} at {time}.": (
        "{name} arbeitet seit dem {day} um {time} Uhr wieder."
    ),
    "{cause}": "Die Ursache steht auf der Seite der Station.",
    "A test from {station}": "Ein Test von {station}",
    "Alerts from your bird station will arrive here.": (
        "Hier kommen die Meldungen deiner Vogelstation an."
    ),
}

Say = Callable[..., str]


def speaking(language: str) -> Say:
    sentences = GERMAN if language.startswith("de") else {}

    def say(english: str, **values: object) -> str:
        return sentences.get(english, english).format(**values)

    return say
