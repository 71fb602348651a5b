import pytest

from tests.support.ledger import open_ledger
from zwitscher.store.search import Search
from zwitscher_cli.importing import writing
from zwitscher_cli.importing.moving_in import import_file
from zwitscher_cli.importing.reading import Given
from zwitscher_cli.importing.rows import Fate


class Home:
    """A data folder to import into."""

    def __init__(self, settings):
        self.settings = settings
        self.books = self.ledger, self.history = open_ledger(settings.data)

    def take(self, path, zone="Europe/Berlin", skipped=None, dry_run=False, undo=False, **options):
        """The number of rows by their fate, which must add up."""
        given = Given(self.settings, zone, **options)
        self.account = import_file(path, given, skipped, dry_run=dry_run, undo=undo)
        assert self.account.rows.total() == self.account.read
        return {
            fate.name.lower(): self.account.rows[fate] for fate in Fate if self.account.rows[fate]
        }

    def visits(self):
        """Oldest first."""
        return self.history.find(Search(["confirmed", "retracted", "provisional"]), 10**6)[::-1]

    def facts(self):
        return sorted((v.start, v.scientific_name, v.end, v.confidence) for v in self.visits())


@pytest.fixture
def new_home(settings, monkeypatch):
    monkeypatch.setattr(writing, "PAUSE_SECONDS", 0)
    return lambda name: Home(settings.model_copy(update={"data": settings.data.with_name(name)}))


@pytest.fixture
def home(new_home):
    return new_home("data")
