"""Loading a model in the background, for as long as it takes."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, Literal, TypeVar

from zwitscher.memory import release_freed_memory
from zwitscher.messages import ModelRole, ModelStatus, Problem
from zwitscher.service import Service

Model = TypeVar("Model")

FIRST_RETRY_SECONDS = 5.0
LONGEST_RETRY_SECONDS = 600.0
LOOK_SECONDS = 2.0


class Loader(Generic[Model]):
    """Tries until it works: ever less often, but at once when the model files change.

    `model` and `fault` change on the service's own thread, and then `changed` is called.
    """

    def __init__(self, service: Service, changed: Callable[[], None]) -> None:
        self.model: Model | None = None
        self.fault: str | None = None
        self.awaited = False
        """The first attempt is still going on."""
        self._service = service
        self._changed = changed
        self._cancelled = threading.Event()

    def start(self, load: Callable[[], Model | None]) -> None:
        """Replaces an earlier start. The model in use stays until there is a new outcome."""
        self._cancelled.set()
        self._cancelled = threading.Event()
        self.awaited = self.model is None and self.fault is None
        threading.Thread(target=self._run, args=(load, self._cancelled), daemon=True).start()

    def stop(self) -> None:
        """Give up the model, and any attempt at it."""
        self._cancelled.set()
        self.model, self.fault, self.awaited = None, None, False

    def problems(self, role: ModelRole, meanwhile: str) -> list[Problem]:
        fix = f"The station keeps trying; until then {meanwhile}."
        if not self.fault:
            return []
        values = {"role": role, "cause": self.fault}
        return [Problem(code="model_failed", values=values, what=self.fault, fix=fix)]

    def status(self, role: ModelRole, name: str | None, species: int | None = None) -> ModelStatus:
        return ModelStatus(role=role, name=name, state=self._state(), species=species)

    def _state(self) -> Literal["ready", "loading", "failed", "off"]:
        if self.model is not None:
            return "ready"
        return "failed" if self.fault else "loading" if self.awaited else "off"

    def _run(self, load: Callable[[], Model | None], cancelled: threading.Event) -> None:
        delay = FIRST_RETRY_SECONDS
        while not cancelled.is_set():
            files = self._files()
            if self._attempt(load, cancelled):
                return
            retry_at = time.monotonic() + delay
            while not cancelled.wait(LOOK_SECONDS):
                if time.monotonic() >= retry_at or self._files() != files:
                    break
            delay = min(2 * delay, LONGEST_RETRY_SECONDS)

    def _attempt(self, load: Callable[[], Model | None], cancelled: threading.Event) -> bool:
        try:
            model, fault = load(), None
        except Exception as error:
            model, fault = None, str(error) or type(error).__name__
        release_freed_memory()

        def take() -> None:
            if not cancelled.is_set():
                self.model, self.fault, self.awaited = model, fault, False
                self._changed()
                self._service.report(at_once=True)

        self._service.bus.call_soon(take)
        return fault is None

    def _files(self) -> object:
        """What the owner has put into the model folder, and what another process has prepared."""
        folder, cache = self._service.settings.models, self._service.settings.cache
        with suppress(OSError):  # one is being moved
            given = [*folder.glob("*"), *folder.glob("*/*")] if folder else []
            prepared = set(cache.glob("converted/[!.]*")) - set(cache.glob("converted/draft-*"))
            return {path: path.stat().st_mtime_ns for path in given}, prepared
        return None
