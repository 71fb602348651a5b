"""Learning from a station's reviews. As a program, it is the child that a classifier starts."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import cast

from zwitscher.errors import ZwitscherError
from zwitscher.learning.shelf import Attempt, Shelf
from zwitscher.learning.trial import try_head
from zwitscher.messages import Sense
from zwitscher.requests import NICENESS
from zwitscher.settings import Settings
from zwitscher.store.database import open_database
from zwitscher.store.lessons import examples_for, latest_lessons
from zwitscher.times import now


def learn_from_reviews(settings: Settings, sense: Sense) -> Attempt:
    shelf, engine = Shelf(settings.data, sense), open_database(settings.database, writer=False)
    with shelf.lock():
        with engine.connect() as db:
            latest = latest_lessons(db).get(sense)
            model, examples = examples_for(db, sense)
        engine.dispose()
        incumbent = None
        with suppress(ZwitscherError):  # a damaged one is not in use
            incumbent = shelf.head()
        if incumbent and incumbent.about.model != model:
            incumbent = None
        head, outcome = try_head(model, examples, incumbent)
        if head:
            shelf.adopt(head)
        attempt = Attempt(**dict(outcome), time=now(), latest_lesson=latest)
        shelf.note(attempt)
    return attempt


if __name__ == "__main__":
    os.nice(NICENESS)
    learn_from_reviews(Settings(data=Path(sys.argv[1])), cast(Sense, sys.argv[2]))
