"""The dashboard in Chromium."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 740}


class Complaints(list):
    """The console's errors: a script's, a failed request's, the content security policy's."""

    def excuse(self, text):
        """For a request that the test has meant to fail."""
        self[:] = [each for each in self if text not in each]


@contextmanager
def signed_in(chromium, station, host="127.0.0.1", **options):
    """A page, which must end with no complaint. Any other `host` is as insecure as a LAN's."""
    with sync_playwright() as playwright:
        rules = [f"--host-resolver-rules=MAP {host} 127.0.0.1", "--no-proxy-server"]
        page = playwright.chromium.launch(executable_path=chromium, args=rules).new_page(**options)
        page.complaints = Complaints()
        page.on("console", lambda said: said.type == "error" and page.complaints.append(said.text))
        page.on("pageerror", lambda error: page.complaints.append(str(error)))
        page.home = f"http://{host}:{station.port}/"
        page.goto(f"{page.home}sign-in#{station.credentials.password}")
        page.wait_for_url(page.home)
        yield page
        assert page.complaints == []


def show(page, screen):
    page.goto(f"{page.home}#/{screen}")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_usable(page):
    """It has loaded, fits the screen's width, and has no serious fault of accessibility."""
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in {"serious", "critical"}]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], page.url


def expect_width(picture, pixels):
    expect(picture).to_be_visible()
    expect(picture).to_have_js_property("naturalWidth", pixels)
