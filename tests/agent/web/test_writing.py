"""Reloading, going back, clicking twice and a second tab never record the wrong thing."""

import pytest
from playwright.sync_api import expect

from ableloop.agent import Campaign
from tests.agent.web.acts import confirm, press, upload
from tests.helpers import answers, filled, read_rows, write_rows


@pytest.fixture
def lab(tmp_path, small):
    with Campaign.create(tmp_path / "lab", small.genes, min_interval="1w") as campaign:
        campaign.ask(out=tmp_path / "sheet.csv")
        yield campaign


@pytest.fixture
def tab(show, page, lab):
    """Opens the queue in a new tab."""
    context, link = page.context.browser.new_context(), show(lab.path)

    def open_queue():
        opened = context.new_page()
        opened.goto(link.replace("/?", "/queue?"))
        return opened

    return open_queue


def test_a_stale_preview_or_receipt_undoes_nothing(tab, lab, small, tmp_path):
    sheet, first, stale, other = tmp_path / "sheet.csv", tab(), tab(), tab()
    rows = filled(small, read_rows(sheet))
    one, two = (f"P1:{query.well}" for query in lab.pending()[:2])
    lab.tell(write_rows(sheet, rows))
    for page, row in (first, rows[0]), (stale, rows[1]):
        row |= {key: 1 - int(row[key]) for key in ("after:A", "after:B")} | {
            "correction": "misread"
        }
        upload(page, write_rows(sheet, rows))
        expect(page.get_by_role("row", name=row["id"])).to_contain_text("; after:B was")
        if page is first:
            confirm(page, "Record these results")
    other.get_by_label("Ids, plates").fill(f"Q0001, {two[:4]}{int(two[4:])}")
    other.get_by_label("Reason", exact=True).fill("bubbles")
    other.get_by_label("Who retracts").fill("me")
    press(other, "Retract")
    expect(other.locator("tbody tr")).to_have_text([f"Q0001{one}retracted", f"Q0002{two}retracted"])
    assert lab.withdrawn() == {}
    confirm(other, "Retract these wells")

    first.reload()
    expect(first.locator(".figures")).to_contain_text("Corrected1")
    press(stale, "Record these results")
    expect(stale.get_by_role("alert")).to_contain_text("the campaign changed after your preview")
    expect(stale.locator(".figures")).to_have_text("Skipped16")
    assert lab.withdrawn() == {"Q0001": "retracted", "Q0002": "retracted"}

    other.get_by_role("link", name="Back to the queue").click()
    expect(other.locator("main")).to_contain_text("Retracted: Q0001, Q0002.")
    other.get_by_label("What to bring back").fill("Q0002")
    other.get_by_label("Why", exact=True).fill("only foam")
    other.get_by_label("Who restores").fill("me")
    press(other, "Restore")
    confirm(other, "Restore these wells")
    first.reload()
    assert (lab.withdrawn(), lab.status().observations) == ({"Q0001": "retracted"}, 15)
    assert [change.kind for change in lab.history()].count("corrected") == 1


def test_ticks_stay_with_their_wells_and_a_second_click_adds_nothing(tab, lab, small):
    places = {query.id: f"{query.plate}:{query.well}" for query in lab.ask(now=True)}
    page = tab()
    page.locator("[value=Q0010]").check()
    page.locator("[value=Q0017]").check()
    press(page, "Failed")
    expect(page.locator("tbody tr")).to_have_text(
        [f"{q}{places[q]}failed" for q in ("Q0010", "Q0017")]
    )
    # Both requests of a double click reach the server, whichever the browser then shows.
    page.evaluate("void fetch('/record', {method: 'POST', body: new FormData(document.forms[0])})")
    confirm(page, "Mark these wells as failed")
    expect(page.locator(".figures")).to_have_text("Failed2")
    while not page.url.endswith("/queue"):
        page.go_back()
    expect(page.locator("[value=Q0011]")).to_be_visible()
    expect(page.locator("input:checked")).to_have_count(0)
    assert lab.withdrawn() == {"Q0010": "failed", "Q0017": "failed"}

    lab.tell(answers(small, lab.pending()))
    page.route("**/stamp", lambda route: route.abort())  # so the page stays behind
    page.reload()
    page.get_by_label("Reason", exact=True).fill("gone once the next page has loaded")
    lab.tell(answers(small, lab.ask(now=True)))
    press(page, "Plan a round now")
    expect(page.get_by_label("Reason", exact=True)).to_be_empty()
    assert lab.status().rounds == 3
