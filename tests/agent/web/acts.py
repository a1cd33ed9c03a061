"""What a user does on a page, and what can be seen of its layout."""

from urllib.parse import urljoin

from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}


def visit(page, path):
    page.goto(urljoin(page.url, path))
    return page.locator("main")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def confirm(page, name):
    press(page, name)
    expect(page.get_by_role("heading", name="What changed")).to_be_visible()


def upload(page, path):
    page.get_by_label("The filled-in sheet").set_input_files(path)
    press(page, "Preview")


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).click()
    return started.value


def on_a4(page):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1032})


def boxes(locator):
    return locator.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def overlap(a, b):
    sides = ("left", "right"), ("top", "bottom")
    return all(max(a[low], b[low]) + 0.5 < min(a[high], b[high]) for low, high in sides)
