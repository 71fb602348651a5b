"""The gate on the bus: chunks in, verdicts and bird chunks out."""

import random
from collections import defaultdict

from zwitscher.messages import Chunk, ModelFacts, ModelStatus
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.sound import SAMPLE_RATE
from zwitscher_gate.judge import Judge
from zwitscher_gate.passage import Passage, audit_sample


class Gate(Service):
    name = "gate"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._judge = Judge(settings)
        self._passages: defaultdict[str, Passage] = defaultdict(Passage)
        self._model_lead = 0
        self.counters.update(passed=0, skipped=0)
        self.bus.subscribe(Chunk, self._on_chunk)
        self.bus.subscribe(ModelFacts, self._on_model_facts)

    def details(self) -> dict[str, object]:
        judged = self.counters["passed"] + self.counters["skipped"]
        return {
            "threshold": self._judge.threshold,
            "skipped_share": round(self.counters["skipped"] / judged, 3) if judged else None,
        }

    def models(self) -> list[ModelStatus]:
        own = self.settings.gate_model
        return [ModelStatus(role="gate", name=own.stem if own else "gate", state="ready")]

    def _on_model_facts(self, facts: ModelFacts) -> None:
        self._model_lead = round(facts.lead_seconds * SAMPLE_RATE)

    def _on_chunk(self, chunk: Chunk) -> None:
        score, bird = self._judge(chunk.samples)
        gated = self._passages[chunk.source].forward(chunk, score, bird, self._model_lead)
        self.bus.send(gated)
        self.note_lag(chunk.end)
        self.counters["passed" if bird else "skipped"] += 1
        # At random, so that the sample cannot fall into step with a bird's rhythm.
        if not bird and random.random() < self.settings.audit_share:
            self.bus.send(audit_sample(chunk, gated, stands_for=1 / self.settings.audit_share))
