"""Runs in Home Assistant's own Python: its core with MQTT and automations, and nothing else.

It takes its folder, the MQTT integration's form and the automations as arguments. Ten times a
second it writes all that a test may ask about into `seen.json`.
"""

import asyncio
import json
import logging
import signal
import sys
from pathlib import Path
from unittest.mock import Mock

import yaml
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.components.persistent_notification import _async_get_or_create_notifications
from homeassistant.helpers import entity_registry, issue_registry
from homeassistant.setup import async_setup_component

OTHER_SETTINGS = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}


def stay_on_this_machine(event, arguments):
    if event in {"socket.connect", "socket.sendto", "socket.bind", "socket.getaddrinfo"}:
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in {"127.0.0.1", ""}:
            raise PermissionError(f"{host} is not this machine")


async def start(folder, form, automations):
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    config = {
        "automation": list(map(yaml.safe_load, automations)),
        "input_boolean": {"bird_at_the_feeder": {}},
    }
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    # Its web server would probe for the route to the internet.
    hass.http = Mock()
    hass.config.components.update(["http", "file_upload"])
    for name in ("homeassistant", "persistent_notification", *config):
        assert await async_setup_component(hass, name, config), name
    if hass.config_entries.async_entries("mqtt"):
        assert await async_setup_component(hass, "mqtt", config)
    else:
        flows = hass.config_entries.flow
        flow = await flows.async_init("mqtt", context={"source": "user"})
        done = await flows.async_configure(
            flow["flow_id"], form | {"other_settings": OTHER_SETTINGS}
        )
        assert done["type"] == "create_entry", done
    await hass.async_start()
    return hass


async def main(folder, form, automations):
    warnings, visits, stopping = [], [], asyncio.Event()
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: warnings.append(f"{record.name}: {handler.format(record)}")
    logging.getLogger().addHandler(handler)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    hass = await start(folder, form, automations)

    @core.callback
    def note(event):
        old, new = event.data["old_state"], event.data["new_state"]
        if old and new and new.domain == "event" and "unavailable" not in {old.state, new.state}:
            visits.append(dict(new.attributes))

    hass.bus.async_listen("state_changed", note)
    while not stopping.is_set():
        images = getattr(hass.data.get("image"), "entities", ())
        seen = {
            "states": {each.entity_id: each.state for each in hass.states.async_all()},
            "registered": list(entity_registry.async_get(hass).entities),
            "photos": [(await each.async_image() or b"").hex() for each in images],
            "notifications": [
                x["message"] for x in _async_get_or_create_notifications(hass).values()
            ],
            "repairs": [name for _, name in issue_registry.async_get(hass).issues],
            "visits": visits,
            "warnings": warnings,
        }
        await asyncio.to_thread(write, folder, seen)
        await asyncio.sleep(0.1)
    await hass.async_stop()


def write(folder, seen):
    (folder / "draft").write_text(json.dumps(seen))
    (folder / "draft").replace(folder / "seen.json")


if __name__ == "__main__":
    sys.addaudithook(stay_on_this_machine)
    asyncio.run(main(Path(sys.argv[1]), *map(json.loads, sys.argv[2:])))
