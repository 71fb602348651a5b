"""How soon 200 WebSocket clients all have a new observation, with and without a stalled one."""

import asyncio
import json
import time
from contextlib import AsyncExitStack

import numpy as np
from websockets.asyncio.client import connect

from benchmarks import decade, material
from tests.support.sound import event
from tests.support.station import Station
from zwitscher.times import now

CLIENTS = 200
VISITS = 60
# The stalled client asks for all of these, which is far more than any buffer holds.
ROWS = 30_000


async def measure(station, *, stalled):
    address = f"ws://127.0.0.1:{station.port}/api/v1/live"
    options = {"additional_headers": station.bearer, "proxy": None, "close_timeout": 0.5}
    api, sender, times = station.service("api"), station.service_client(), []
    async with AsyncExitStack() as sockets:
        clients = [
            await sockets.enter_async_context(connect(address, **options)) for _ in range(CLIENTS)
        ]
        if stalled:
            deaf = await sockets.enter_async_context(connect(f"{address}?after=0", **options))
            deaf.transport.pause_reading()
        cpu = sum(api.cpu_times()[:2])
        for number in range(VISITS):
            name = f"Avis {'secunda' if stalled else 'prima'} {number}"
            news = event(-3, species=name, at=now())
            started = time.perf_counter()
            sender.paho.publish(news.topic, news.encode())
            for client in clients:
                while json.loads(await client.recv())["scientific_name"] != name:
                    pass
            times.append(1000 * (time.perf_counter() - started))
        cpu = 1000 * (sum(api.cpu_times()[:2]) - cpu) / VISITS
    median, high = np.percentile(times, [50, 95])
    print(
        f"{int(stalled)} stalled: median {median:.0f} ms, 95% {high:.0f} ms from the event to the "
        f"last client; the API takes {cpu:.0f} ms of CPU and {api.memory_info().rss / 1e6:.0f} MB"
    )


def main():
    with material.home() as home:
        decade.fill(home / "data", ROWS)
        with Station(home / "data", "--audio", "absent.wav") as station:
            station.wait_until_ready()
            for stalled in (False, True):
                asyncio.run(measure(station, stalled=stalled))


if __name__ == "__main__":
    main()
