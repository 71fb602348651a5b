import pytest
from fastapi.testclient import TestClient

from zwitscher.credentials import load_credentials
from zwitscher.store.database import open_database
from zwitscher.store.history import History
from zwitscher_api.access import Access
from zwitscher_api.app import create_app
from zwitscher_api.context import Context
from zwitscher_api.feed import Feed
from zwitscher_api.health import HealthBoard
from zwitscher_api.stills import Stills
from zwitscher_fusion.ledger import Ledger


@pytest.fixture
def ledger(settings):
    ledger = Ledger(open_database(settings.database, writer=True))
    ledger.register(settings)
    return ledger


@pytest.fixture
def board():
    return HealthBoard("garden")


@pytest.fixture
def asked():
    """The cameras that were asked for a still."""
    return []


@pytest.fixture
def context(settings, board, asked):
    names = {"Parus major": "Kohlmeise"}
    history = History(open_database(settings.database, writer=False), lambda: names)
    return Context(
        settings=lambda: settings,
        set_location=lambda location: settings.save(**location.model_dump()),
        health=lambda: board.health(broker_connected=True, camera_set=True),
        history=history,
        feed=Feed(history),
        access=Access(settings),
        stills=Stills(asked.append),
        explain=lambda request: pytest.fail("No classifier runs here."),
        review=lambda request: pytest.fail("No fusion runs here."),
    )


@pytest.fixture
def client(context):
    """Not signed in."""
    with TestClient(create_app(context), follow_redirects=False) as client:
        yield client


@pytest.fixture
def owner(client, settings):
    client.headers["Authorization"] = f"Bearer {load_credentials(settings).password}"
    return client
