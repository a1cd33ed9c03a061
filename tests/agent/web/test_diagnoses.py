"""A fault of the bench is shown on its plate, with a button for the remedy."""

from playwright.sync_api import expect

from ableloop.agent import simulated
from tests.agent.web.acts import confirm, press, visit


def test_a_dead_reporter_is_shown_and_the_campaign_resumed(show, page, tmp_path, cell_cycle):
    with simulated(tmp_path, cell_cycle, oracle_options={"dead_reporters": {"CycE": 1}}) as lab:
        assert lab.run().stop_reason == "needs attention"
        page.goto(show(tmp_path))
        section = page.locator("#diagnoses")
        expect(section).to_contain_text("Dead reporter: CycE")
        expect(section).to_contain_text("press “Resume”")
        page.get_by_label("What was mended").fill("a new antibody")
        press(page, "Resume")
        expect(page.locator(".facts")).to_contain_text("a new antibody")
        assert lab.status().finished
        confirm(page, "Resume the campaign")
        assert not lab.status().finished
        row = visit(page, "/well?id=Q0001").locator("#values tr", has_text="CycE")
        expect(row).to_contain_text("set aside")


def test_a_bad_plate_is_mapped_and_can_be_restored(show, page, tmp_path, cell_cycle):
    flaws = {"noise": 0.0, "shuffled_plates": [4]}
    with simulated(tmp_path, cell_cycle, noise="estimate", oracle_options=flaws) as lab:
        (fault,) = lab.run().diagnoses
        page.goto(show(tmp_path))
        figure = page.locator("#diagnoses figure")
        expect(figure).to_contain_text("Plate P4")
        assert figure.locator("path").get_attribute("d").count("M") == len(fault.wells)
        page.locator("#diagnoses").get_by_role("link", name=fault.wells[0]).first.click()
        expect(page.locator("h1")).to_contain_text("set aside")
        visit(page, "/")
        page.get_by_label("If they were sound").fill("the map was wrong")
        press(page, "Restore these wells")
        assert lab.withdrawn().keys() == set(fault.wells)
        confirm(page, "Restore these wells")
        assert not lab.withdrawn().keys() & set(fault.wells)
