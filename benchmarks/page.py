"""The first screen after a year of visits: its size, and the time to its first visit."""

import shutil
import time
from statistics import median

from benchmarks import material
from tests.support.browser import PHONE, signed_in
from tests.support.history import LAT, LON, TIMEZONE, fill_year
from tests.support.station import BLIND, Station

TURNS = 5
# How many times slower the processor is, and the network's milliseconds and bytes a second.
DEVICES = {"This machine": (1, 0, -1), "A slow phone on Wi-Fi": (4, 20, 2_500_000)}
UNTIL_DRAWN = """async () => {
  while (!(document.querySelector(".visit") && document.querySelector(".hours"))) {
    await new Promise(requestAnimationFrame);
  }
}"""


def first_visit(page, slowdown, latency, throughput):
    """Seconds and bytes, with an empty cache."""
    browser, sizes = page.context.new_cdp_session(page), []
    browser.on("Network.loadingFinished", lambda done: sizes.append(done["encodedDataLength"]))
    browser.send("Network.enable")
    browser.send("Network.clearBrowserCache")
    browser.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
    network = {"latency": latency, "downloadThroughput": throughput, "uploadThroughput": throughput}
    browser.send("Network.emulateNetworkConditions", {"offline": False, **network})
    page.goto("about:blank")
    began = time.perf_counter()
    page.goto(page.home, wait_until="commit")
    page.evaluate(UNTIL_DRAWN)
    seconds = time.perf_counter() - began
    page.wait_for_load_state("networkidle")
    browser.detach()
    return seconds, sum(sizes)


if __name__ == "__main__":
    with material.home() as home:
        (data := home / "year").mkdir()
        (data / "zwitscher.toml").write_text(f'lat = {LAT}\nlon = {LON}\ntimezone = "{TIMEZONE}"')
        fill_year(data)
        with (
            Station(data, "--audio", "none", variables=BLIND) as station,
            signed_in(shutil.which("chromium"), station, "birds.lan", viewport=PHONE) as page,
        ):
            station.wait_until_ready()
            for name, device in DEVICES.items():
                seconds, sizes = zip(
                    *(first_visit(page, *device) for _ in range(TURNS)), strict=True
                )
                print(f"{name}: {median(seconds):.2f} s, {max(sizes) / 1000:.0f} kB with pictures")
            page.complaints.excuse("Cross-Origin-Opener-Policy")
