"""The fault harness in short. `python -m benchmarks.faults` runs it at length."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.audit import audit
from tests.support.faults import TARGETS, Material, Trial, undisturbed

pytestmark = pytest.mark.timeout(400)


def test_no_kill_loses_or_doubles_an_event(birdnet, settings, mosquitto, tmp_path):
    material = Material(tmp_path / "material", seconds=300)

    def hurt(data, broker, seed):
        with Trial(material, data, broker) as trial:
            trial.kill_at_random(len(TARGETS), seed, pause=2)
        return trial

    with ThreadPoolExecutor(3) as pool:
        reference = pool.submit(undisturbed, material, tmp_path / "undisturbed")
        runs = [(tmp_path / "embedded", None, 1), (settings.data, mosquitto, 2)]
        trials = list(pool.map(lambda run: hurt(*run), runs))
    for trial in trials:
        found = audit(trial, reference.result())
        assert found.faults == []
        assert found.counts["mic stored"] > 0
        assert found.seconds["mic"].total() > found.seconds["mic"]["analysed"]
        assert "Traceback" not in trial.log
