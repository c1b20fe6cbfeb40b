"""The static site works with no kernel, and asks no other host for anything."""

import re

import pytest
from playwright.sync_api import expect

from docs.web.build import build_site
from tests.support.jupyter import browser  # noqa: F401
from tests.support.lessons import LESSONS

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build_site(folder, LESSONS[:2])
    return folder


@pytest.fixture
def page(browser, site):  # noqa: F811
    page, requests, errors = browser.new_page(), [], []
    page.route(
        re.compile("^https?:"), lambda route: (requests.append(route.request.url), route.abort())
    )
    page.on("pageerror", errors.append)
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert (requests, errors) == ([], [])


def test_the_tour_can_be_dragged_across_a_compaction(page):
    page.get_by_role("link", name="the tour").click()
    # Chromium does not draw a frame that is off the screen.
    page.locator("iframe.view").first.scroll_into_view_if_needed()
    tank = page.frame_locator("iframe.view").first
    slider = tank.locator(".cx-slider")
    slider.scroll_into_view_if_needed()
    box, levels = slider.bounding_box(), []
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + box["height"] / 2)
    page.mouse.down()
    for percent in range(40, 50):
        page.mouse.move(box["x"] + box["width"] * percent / 100, box["y"] + box["height"] / 2)
        page.wait_for_timeout(50)
        shown = re.search(r"([\d,]+) of 24,000", tank.locator(".cx").inner_text())
        levels.append(int(shown[1].replace(",", "")))
    page.mouse.up()
    assert levels[0] > 15_000 > 8_000 > levels[-1]


def test_a_bet_settles_and_a_control_says_that_it_needs_python(page, site):
    page.goto((site / "notebooks" / f"{LESSONS[1].stem}.html").as_uri())
    expect(page.get_by_text("Place your bet above")).to_be_visible()
    page.get_by_label("About 7,000,000 tokens").check()
    expect(page.get_by_text("You were right")).to_be_visible()
    page.get_by_label("About 70,000 tokens").check()
    expect(page.get_by_text("You were right")).to_be_hidden()
    expect(page.get_by_text("This is a still.")).to_be_visible()
