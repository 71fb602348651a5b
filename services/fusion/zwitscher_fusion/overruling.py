"""What becomes of a stand-in's windows once BirdNET has scored a visit's clips. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from zwitscher.messages import Candidate, SpeciesEvent
from zwitscher.observations import CLEARLY_BETTER, PERHAPS_HEARD, Role
from zwitscher.species import Species


@dataclass(frozen=True)
class Window:
    """One of the stand-in's, in one visit."""

    event_id: str
    confidence: float
    role: Role
    rescored: bool
    opinion: SpeciesEvent | None
    """BirdNET's, if it has scored the window's clip and heard any bird."""


@dataclass(frozen=True)
class Ruling:
    species: Species
    roles: dict[str, Role]
    """By event, for the windows that count no longer."""


def rule(
    species: Species, windows: Sequence[Window], also_named: set[str], *, other_evidence: bool
) -> Ruling:
    """The clips speak for the whole visit, since they are its first and its best windows.

    `also_named` are all species that the stand-in named in those clips. `other_evidence` is a
    picture, or a window that BirdNET heard live.
    """
    best_rescored = max(window.confidence for window in windows if window.rescored)
    counting = [window for window in windows if window.role == "counts"]
    # One that is clearly better would have had a clip, so that was withheld. It cannot be checked.
    overruled = [
        window for window in counting if window.confidence < best_rescored + CLEARLY_BETTER
    ]
    opinions = (window.opinion.candidates for window in windows if window.opinion)
    heard = [bird for birds in opinions for bird in birds if bird.confidence >= PERHAPS_HEARD]
    upheld = any(bird.scientific_name == species.scientific_name for bird in heard)
    nothing_left = not other_evidence and len(overruled) == len(counting)
    if not upheld and nothing_left and (heir := _heir(heard, also_named)):
        species, upheld = Species(heir.scientific_name, heir.common_name), True
    roles: dict[str, Role] = {
        window.event_id: "extends" if upheld and not window.rescored else "replaced"
        for window in overruled
    }
    return Ruling(species, roles)


def _heir(heard: Sequence[Candidate], also_named: set[str]) -> Candidate | None:
    """The bird that the stand-in mistook. One that it named too has a visit of its own."""
    mistaken = [bird for bird in heard if bird.scientific_name not in also_named]
    return max(mistaken, key=lambda bird: bird.confidence, default=None)
