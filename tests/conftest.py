import os
import shutil

import pytest
from hypothesis import settings as hypothesis_settings

from tests import birdnet_copy
from tests.support import SHARED_AUDIO, SHARED_IMAGES, isolated_variables
from tests.support.sound import song_file
from zwitscher.settings import load_settings
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.preparation import describe_birdnet, prepare_birdnet
from zwitscher_cli.station import garden

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test reads the developer's settings, writes to their folders or leaves the machine."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ZWITSCHER_")]:
            patch.delenv(name)
        patch.delenv("TZ", raising=False)
        for name, value in isolated_variables(tmp_path_factory.mktemp("home")).items():
            patch.setenv(name, value)
        yield


@pytest.fixture
def settings(tmp_path):
    return load_settings(data=tmp_path / "data")


@pytest.fixture(scope="session")
def birdnet(_isolated):
    """The folder of the converted model. Commands that tests run find it there too."""
    birdnet_copy.fetch()
    return prepare_birdnet(load_settings(), print)


@pytest.fixture(scope="session")
def classifier(birdnet):
    return Classifier(describe_birdnet(birdnet))


@pytest.fixture(scope="session")
def shared_audio():
    if not SHARED_AUDIO.is_dir():
        pytest.skip("the real recordings in ../shared/data/audio are not here")
    return SHARED_AUDIO


@pytest.fixture(scope="session")
def shared_images():
    if not SHARED_IMAGES.is_dir():
        pytest.skip("the real photos and clips in ../shared/data/images are not here")
    return SHARED_IMAGES


@pytest.fixture(scope="session")
def cuckoo_file(tmp_path_factory):
    """Nine seconds: a synthetic cuckoo in the first two windows, then only hiss."""
    return song_file(tmp_path_factory.mktemp("songs") / "cuckoo.wav", garden.cuckoo, seconds=9)


@pytest.fixture(scope="session")
def program():
    def find(name):
        path = f"{os.environ['PATH']}:/usr/sbin:{birdnet_copy.FOLDER.parent}/mediamtx/bin"
        return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")

    return find
