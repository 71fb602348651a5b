"""What the gate misses, estimated from the rejected chunks that it lets through. No I/O."""

from dataclasses import dataclass

from zwitscher.messages import Candidate

# A window holds a bird if the species model is this sure of one.
BIRD_CONFIDENCE = 0.5


@dataclass
class Audit:
    kept: int = 0
    audited: int = 0
    missed: int = 0
    missed_in_all: float = 0.0

    def count_passed(self, birds: list[Candidate]) -> None:
        self.kept += _holds_bird(birds)

    def count_rejected(self, birds: list[Candidate], stands_for: float) -> None:
        self.audited += 1
        if _holds_bird(birds):
            self.missed += 1
            self.missed_in_all += stands_for

    def summary(self) -> dict[str, float | None]:
        """The counts stand beside the rate, since a few audits say little."""
        windows = self.kept + self.missed_in_all
        return {
            "bird_windows_kept": self.kept,
            "rejected_windows_audited": self.audited,
            "audited_with_bird": self.missed,
            "miss_rate": round(self.missed_in_all / windows, 4)
            if self.audited and windows
            else None,
        }


def _holds_bird(birds: list[Candidate]) -> bool:
    return any(
        bird.confidence >= BIRD_CONFIDENCE and "out_of_range" not in bird.notes for bird in birds
    )
