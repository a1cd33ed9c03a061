"""Pages follow the campaign in place, and say so when they cannot."""

import shutil
import socket
from urllib.parse import urlsplit

import psutil
import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect

from ableloop.agent import Campaign
from ableloop.agent.views.health import Health
from tests.agent.web.acts import confirm, press, visit
from tests.helpers import answers, wait_for


@pytest.fixture
def lab(tmp_path, small):
    with Campaign.create(tmp_path / "lab", small.genes, min_interval="1w") as campaign:
        campaign.ask()
        yield campaign


def test_every_page_follows_and_keeps_what_the_user_is_doing(show, browser, page, lab, small):
    link, tabs = show(lab.path), browser.new_context()
    overview, queue, gene, audit = pages = [tabs.new_page() for _ in range(4)]
    for tab, path in zip(pages, ["/", "/queue", "/genes/0", "/audit"], strict=True):
        tab.goto(link.replace("/?", f"{path}?"))
    overview.get_by_label("Budget in wells").fill("77")
    queue.get_by_text("Corrections and extra rows").click()
    queue.locator("[value=Q0012]").check()
    queue.get_by_label("Reason", exact=True).fill("half a thought")
    lab.tell(answers(small, lab.pending()[:10]))
    expect(overview.locator("#progress")).to_contain_text("Observations10")
    expect(gene.locator(".truth")).to_contain_text("Q0001")
    expect(audit.locator("#timeline")).to_contain_text("10 results")
    expect(queue.locator(".contents tbody tr")).to_have_count(6)
    expect(queue.locator("input:checked")).to_have_value("Q0012")
    lab.tell(answers(small, lab.pending()))
    expect(queue.locator("main")).to_contain_text("Nothing is pending")
    lab.ask(now=True)
    expect(queue.locator("main")).to_contain_text("Plate P2")
    expect(queue.get_by_label("Reason", exact=True)).to_have_value("half a thought")
    expect(queue.get_by_label("Reason", exact=True)).to_be_focused()
    expect(queue.get_by_label("Your name")).to_be_visible()
    expect(overview.get_by_label("Budget in wells")).to_have_value("77")


def test_bad_settings_a_dead_agent_and_a_restart_are_shown(serve, show, page, lab, small):
    lab.tell(answers(small, lab.pending()))
    page.goto(link := serve(lab.path))
    settings, troubles = lab.path / "campaign.toml", page.locator("#troubles")
    sound = settings.read_text()
    settings.write_text(f"{sound}budget = -3\n")
    expect(troubles).to_contain_text("until campaign.toml is mended")
    expect(troubles).to_contain_text("budget")
    expect(page.locator("#advice")).not_to_contain_text("Wait")
    settings.write_text(sound)
    expect(troubles).to_be_empty()
    for child in psutil.Process(serve.process.pid).children():
        if "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    expect(troubles).to_contain_text("The agent has stopped")
    serve.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    serve.process.wait()
    show(lab.path, urlsplit(link).port)
    expect(page.get_by_role("alert")).to_contain_text("was restarted")


def test_a_round_that_stays_unplanned_is_called_stuck(tmp_path, small, clock):
    with Campaign.create(tmp_path, small.genes, clock=clock, min_interval="1d") as campaign:
        health = Health(campaign)
        campaign.tell(answers(small, campaign.ask()))
        clock.advance(days=1, minutes=1)
        assert health.troubles() == []
        clock.advance(minutes=9)
        assert "stuck: a round has been due for 10 minutes" in health.troubles()[0]
        campaign.ask()
        assert health.troubles() == []


def test_a_campaign_is_started_and_its_budget_raised_with_no_terminal(serve, page, tmp_path):
    page.goto(serve(folder := tmp_path / "new"))
    page.get_by_label("Genes, with").fill("A, B\nA")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("'A' is listed twice")
    visit(page, "/queue")
    page.get_by_label("Genes, with").fill("A, B\nC\nD")
    page.get_by_label("Budget").fill("0")
    press(page, "Preview")
    expect(page.locator("main")).to_contain_text("A, B, C, D")
    assert not folder.exists()
    confirm(page, "Start this campaign")
    expect(visit(page, "/")).to_contain_text("The budget is spent", timeout=60_000)
    page.get_by_label("Budget in wells").fill("1")
    press(page, "Change")
    expect(page.locator(".facts dd")).to_have_text(["0 wells", "1 well"])
    confirm(page, "Change the budget")
    expect(visit(page, "/queue")).to_contain_text("1 well pending")
    expect(visit(page, "/audit").get_by_role("cell", name="1 well", exact=True)).to_be_visible()


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("put Firefox on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    log = str(tmp_path / "firefox.log")
    driver = Marionette(port=port, bin=program, headless=True, gecko_log=log)
    driver.start_session()
    driver.timeout.implicit = 15
    yield driver
    driver.quit(in_app=False)
    driver.cleanup()


def test_firefox_follows_writes_and_opens_the_graph(show, firefox, lab, small):
    def find(selector):
        return firefox.find_element("css selector", selector)

    link = show(lab.path)
    firefox.navigate(link.replace("/?", "/queue?"))
    find("[value=Q0016]").click()
    find("[name=reason]").send_keys("half a thought")
    lab.tell(answers(small, lab.pending()[:15]))
    wait_for(lambda: "1 well pending" in find("main").text, 15)
    assert find("[name=reason]").get_property("value") == "half a thought"
    find("[value=failed]").click()
    find("[action='/record'] button").click()
    assert wait_for(lab.withdrawn, 15) == {"Q0016": "failed"}
    firefox.navigate(link)
    find(".graph [href='/genes/2'] text").click()
    find(".truth td a").click()
    assert "Plate P1" in find("#place").text
