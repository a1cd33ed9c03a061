"""A campaign of endpoints: its inputs, its holds, its ensemble and its predictions."""

import pytest
from playwright.sync_api import expect

from ableloop.agent import Campaign, simulated
from ableloop.logic import parse_bnet
from tests.agent.web.acts import PHONE, boxes, confirm, download, on_a4, press, visit
from tests.agent.web.conftest import shown
from tests.helpers import cli

MODEL = parse_bnet("EGF, EGF\nRAS, EGF\nERK, RAS\nFOXO, !ERK")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """One round is in and the next is pending, so nothing is certified. Two searches vote."""
    settings = {"kind": "endpoint", "inputs": ["EGF"], "searches": 2}
    with simulated(tmp_path_factory.mktemp("rest"), MODEL, **settings) as campaign:
        (delivery,) = campaign.oracle.collect(campaign.ask())
        campaign.tell(delivery.results)
        campaign.ask()
        with shown(campaign.path) as campaign.link:
            yield campaign


@pytest.fixture(autouse=True)
def _signed_in(page, lab):
    page.goto(lab.link)


def test_an_input_is_never_counted_or_drawn_as_a_rule_to_find(page):
    expect(page.locator("#progress")).to_contain_text("Certified0 of 3")
    expect(page.locator("#exports")).to_contain_text("leave out the 3 rules")
    assert "$EGF: EGF" in download(page, "AEON").path().read_text()
    expect(page.locator(".graph g > path")).to_have_count(3)
    page.get_by_role("link", name="1 input").click()
    expect(page.locator(".genes tbody :is(th, .status, code)")).to_have_text(["EGF", "→ input"])
    page.locator(".genes").get_by_role("link", name="EGF").click()
    expect(page.locator("main")).to_contain_text("it needs no rule")
    expect(page.locator(".truth")).to_have_count(0)


def test_holds_are_told_apart_from_inputs_and_from_genes_left_free(page, lab):
    query = next(one for one in lab.pending() if one.held and one.before["EGF"])
    (gene, on), *_ = query.held.items()
    held = f"{gene} {'on' if on else 'off'}"
    visit(page, "/queue")
    on_a4(page)
    expect(page.get_by_text("read the genes once they have settled")).to_be_visible()
    expect(page.locator(f"#set-{query.id}")).to_contain_text(f"add EGF, hold {held}")
    visit(page, f"/plates/{query.plate}")
    expect(page.locator("figcaption strong")).to_contain_text(["Add EGF", f"Hold {held}"])
    free = next(name for name in MODEL.genes[1:] if name not in query.held)
    rows = visit(page, f"/well?id={query.id}").locator("#values tr")
    expect(rows.filter(has_text=gene)).to_contain_text("held")
    expect(rows.filter(has_text=free)).to_contain_text("started off")


def test_a_phone_shows_a_whole_plate(page):
    page.set_viewport_size(PHONE)
    assert max(box["right"] for box in boxes(visit(page, "/queue").locator(".plate td"))) < 360


def test_agreement_among_few_models_is_a_count_with_a_warning(page, lab):
    members = lab.status().ensemble.members
    shares = page.locator("#interactions td:nth-child(2)").all_inner_texts()
    assert shares and all(share.endswith(f"of only {members}") for share in shares)
    page.get_by_label("Hold on").fill("EGF")
    press(page, "Predict")
    page.wait_for_selector("#answer")
    printed = cli("predict", lab.path, "--hold", "EGF=1").stdout
    for text in page.locator("#answer").inner_text(), printed:
        assert f"on in {members} of only {members} model" in text
        assert "means nothing" in text and "%" not in text


def test_the_form_starts_a_campaign_with_inputs_and_a_limit_on_holds(show, page, tmp_path):
    page.goto(show(tmp_path / "new"))
    page.get_by_label("Genes, with").fill("EGF, RAS, ERK")
    page.get_by_label("Each well is read").select_option("endpoint")
    page.get_by_label("Inputs").fill("EGF")
    page.get_by_label("the most holds").fill("1")
    press(page, "Preview")
    confirm(page, "Start this campaign")
    with Campaign.open(tmp_path / "new") as campaign:
        assert (campaign.settings.inputs, campaign.settings.max_forced) == (("EGF",), 1)
