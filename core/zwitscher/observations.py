"""An observation as the outside world sees it: on REST, on the WebSocket and on MQTT alike."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from zwitscher.messages import Candidate, Note, Sense, Verdict, Withheld

# A species that has been absent for longer than this has ended its visit.
VISIT_GAP = timedelta(seconds=30)
# How far back to look, by its start, for a visit that may still go on.
LONGEST_VISIT = timedelta(days=1)
# A further clip of a visit is worth its space if it scores this much better than the last.
CLEARLY_BETTER = 0.05
# The chances at which a sound is kept for review, is shown, and is recorded.
# `python -m benchmarks.decision` shows what a change to these does.
FAINTLY_HEARD = 0.1
PERHAPS_HEARD = 0.4
SURE_BY_SOUND = 0.8
# The chances at which a track is shown, is recorded as a bird, and is given its species' name.
# `python -m benchmarks.pictures` shows what a change to these does.
PERHAPS_A_BIRD = 0.25
SURELY_A_BIRD = 0.5
SURE_BY_SIGHT = 0.78

Modality = Literal["heard", "seen", "heard_and_seen"]
Status = Literal["provisional", "confirmed", "retracted", "merged", "deleted"]
RangeCheck = Literal["expected", "unexpected", "unfiltered"]
# What a piece of evidence does for its visit. BirdNET may overrule a stand-in, and the owner any.
Role = Literal["counts", "extends", "replaced"]
# Why a visit is believed, from the weakest reason to the strongest.
Grounds = Literal[
    "none",
    "unnamed_bird",
    "repeated_sound",
    "other_program",
    "picture_and_sound",
    "clear_sound",
    "clear_picture",
]

_WHY: dict[Grounds, str] = {
    "none": "The evidence is too weak",
    "unnamed_bird": "A bird was seen, but no species stood out",
    "repeated_sound": "It was heard more than once",
    "other_program": "Another program recorded it, and the confidence rests on its raw scores",
    "picture_and_sound": "The picture left doubt, and the sound settled it",
    "clear_sound": "It was heard clearly",
    "clear_picture": "It was seen clearly",
}
_ALSO: dict[Grounds, str] = {"clear_sound": ", and seen too", "clear_picture": ", and heard too"}
_VERDICTS: dict[Verdict, str] = {"confirmed": "You confirmed it.", "rejected": "You rejected it."}
_NOTES: dict[Note, str] = {
    "other_sound": "A siren, dog, engine or the like was heard at the same time.",
    "night": "It was night, when this species is seldom heard.",
    "uncommon": "The species is uncommon here at this time of year.",
    "here_lately": "The species was surely here lately.",
    "always_allowed": "You always allow this species.",
    "renamed": "The model named another species, which you rename to this one.",
    "taught": "Your reviews were taken into account.",
}


class Observation(BaseModel):
    """One visit of one species."""

    id: str = Field(description="Never changes.")
    sequence: int = Field(
        description="The number of its latest change, among all changes. An import is no news, "
        "so an imported observation has a negative one until it changes."
    )
    station: str
    scientific_name: str
    common_name: str = Field(description="In the station's language.")
    confidence: float = Field(description="The chance that the species is right, from 0 to 1.")
    modality: Modality
    start: datetime
    end: datetime
    status: Status
    was_confirmed: bool = Field(description="It is confirmed, or once was.")
    closed: bool = Field(description="The species has been absent for 30 seconds.")
    merged_into: str | None = Field(description="The observation that took over its evidence.")
    range_check: RangeCheck = Field(description="`unfiltered` while the location is unknown.")
    model: str = Field(description="The model that gave the best score.")
    evidence_count: int
    clip_url: str | None = Field(description="The path of its best clip.")
    clip_withheld: Withheld | None = Field(description="Why it has no clip.")
    spectrogram_url: str | None = Field(description="The path of a picture of that clip.")
    photo_url: str | None = Field(description="The path of its best photo.")
    photo_withheld: Withheld | None = Field(description="Why it has no photo.")
    grounds: Grounds = Field(description="The strongest reason to believe it.")
    notes: tuple[Note, ...] = Field(description="What bore on its best evidence.")
    verdict: Verdict | None = Field(description="The owner's, which outranks all evidence.")
    starred: bool
    note: str | None = Field(description="The owner's own text.")
    imported_from: str | None = Field(
        default=None, description="The program or recorder, unless the station found it live."
    )

    @computed_field(description="All of that in sentences.")  # type: ignore[prop-decorator]
    @property
    def why(self) -> str:
        origin = f" Imported from {self.imported_from}." if self.imported_from else ""
        return self._reasons() + origin

    def _reasons(self) -> str:
        if self.status == "deleted":
            return "You deleted it."
        if self.verdict:
            return _VERDICTS[self.verdict]
        if self.range_check == "unexpected":
            return "The species is not expected here at this time of year."
        also = _ALSO.get(self.grounds, "") if self.modality == "heard_and_seen" else ""
        notes = (_NOTES[note] for note in self.notes if note in _NOTES)
        return " ".join([f"{_WHY[self.grounds]}{also}.", *notes])


class OtherCandidate(BaseModel):
    """Another species that the same window is evidence for."""

    observation_id: str
    scientific_name: str
    common_name: str
    confidence: float = Field(description="In this window.")
    status: Status = Field(description="That of its observation.")


class Evidence(BaseModel):
    """One classifier's opinion that went into an observation."""

    event_id: str
    source: str
    modality: Sense
    start: datetime
    end: datetime
    model: str
    label: str = Field(description="As the model spells it.")
    confidence: float = Field(description="A picture's includes what was heard at the time.")
    score: float | None = Field(description="The model's own, where the confidence is more.")
    threshold: float | None = Field(description="The confidence needed, if not the usual one.")
    notes: tuple[Note, ...] = Field(description="What moved the confidence away from the score.")
    role: Role = Field(
        description="Once BirdNET has scored a stand-in's clips, the stand-in's windows are "
        "`replaced`, or their time alone `extends` the visit, as does that of renamed ones."
    )
    candidates: list[Candidate] = Field(description="What a picture alone may show, best first.")
    others: list[OtherCandidate] = Field(description="What else a window may hold, best first.")
