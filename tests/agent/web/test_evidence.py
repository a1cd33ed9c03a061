"""From a claim to the wells behind it, now and in the past."""

import re
from functools import partial

import pytest
from playwright.sync_api import expect

from ableloop.agent import Campaign
from ableloop.agent.jobs.examples import example_model
from tests.agent.web.acts import PHONE, boxes, confirm, download, press, upload, visit
from tests.agent.web.conftest import shown
from tests.helpers import FakeClock, answers, write_rows

MODEL = example_model("cell-cycle")
CYCE = f"/genes/{MODEL.genes.index('CycE')}"


def levels(queries):
    return [
        {"id": name} | {f"after:{gene}": 812.5 if on else 40.25 for gene, on in values.items()}
        for name, values in answers(MODEL, queries).items()
    ]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Finished on raw levels. Q0003 was corrected, and then a witness of CycE was retracted."""
    folder, clock = tmp_path_factory.mktemp("evidence"), FakeClock()
    settings = {"thresholds": [200, 400], "time_zone": "Asia/Tokyo", "clock": clock}
    clock.advance(days=-400, seconds=20)
    with Campaign.create(folder / "lab", MODEL.genes, **settings) as campaign:
        rows, campaign.third = levels(campaign.ask()), campaign.pending()[2]
        clock.advance(hours=1)
        slip = [row | {"after:CycE": 300} if row["id"] == "Q0003" else row for row in rows]
        campaign.tell(write_rows(folder / "first.csv", slip))
        clock.advance(hours=1)
        campaign.tell(write_rows(folder / "again.csv", rows), correct="misread", by="Ana")
        while queries := campaign.ask():
            campaign.tell(write_rows(folder / "later.csv", levels(queries)))
        campaign.noted, campaign.gone = campaign.head, campaign.certificates()["CycE"].witnesses[1]
        campaign.retract(campaign.gone, "bubbles")
        while queries := campaign.ask():
            campaign.tell(write_rows(folder / "later.csv", levels(queries)))
        with shown(campaign.path) as campaign.link:
            yield campaign


@pytest.fixture(autouse=True)
def _signed_in(page, lab):
    page.goto(lab.link)


def test_a_witness_leads_to_its_well_and_back(page, lab):
    expect(visit(page, CYCE)).to_contain_text("One well in which CycE does not follow the table")
    page.locator(".truth td > a", has_text="Q0003").click()
    expect(page.locator("#place")).to_contain_text(f"Plate P1, well {lab.third.well}")
    expect(page.locator("#place")).to_contain_text("first.csv, then again.csv")
    row = page.locator("#values tr", has_text="CycE")
    expect(row.locator("td")).to_have_text([re.compile("on|off"), "40.25", "off", "300.0"])
    expect(page.locator("#history")).to_contain_text("by Ana: misread")
    resting = [g for g, c in lab.certificates().items() if "Q0003" in c.witnesses + c.confirmations]
    assert sorted(page.locator("#supports a").all_inner_texts()) == sorted(resting) != []
    page.get_by_role("link", name="Plate P1").click()
    expect(page.locator(".plate .retracted")).to_have_text(lab.gone)


@pytest.mark.parametrize("path", ["/", "/queue", "/audit", CYCE])
def test_no_id_is_plain_text_and_no_plural_is_wrong(page, path):
    main = visit(page, path)
    assert not re.search(r"\b1 (round|well|row|result|gene|rule)s\b|`", main.inner_text())
    main.locator("a, label").evaluate_all("all => all.forEach(one => one.remove())")
    assert not re.search(r"Q\d{4}", main.inner_text())


def test_raw_levels_stand_in_their_rows(page, lab):
    visit(page, CYCE)
    (band, *_), total = boxes(page.locator(".levels rect")), 0
    for row in page.locator(".truth tbody tr").all():
        dots = boxes(row.locator("circle"))
        assert {dot["left"] > band["right"] for dot in dots} == {
            row.locator(".output").inner_text() == "1"
        }
        total += len(dots)
    assert total == lab.status().observations


def test_the_scorecard_sets_the_rules_beside_two_simpler_methods(page, lab):
    card = lab.status().scorecard
    errors = card.error, card.baselines.additive, card.baselines.mean
    expect(page.locator("#scorecard dd")).to_have_text([f"{1 - error:.1%}" for error in errors])
    expect(page.locator("#scorecard")).to_contain_text(f"{card.values:,} read-outs")
    expect(page.locator("#outlook, .cost")).to_have_count(0)


def test_each_box_of_the_graph_opens_its_own_gene(page):
    page.locator("#graph").scroll_into_view_if_needed()
    under = """all => all.map(box => {
        const {x, y, width, height} = box.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2).closest('a').href.baseVal;
    })"""
    assert page.locator(".graph a rect").evaluate_all(under) == [f"/genes/{n}" for n in range(10)]
    page.locator(".graph a", has_text="CycD").click()
    expect(page.locator("h1")).to_contain_text("CycD")


def test_the_past_stays_the_past_and_a_revoked_certificate_can_be_seen(page, lab):
    expect(visit(page, "/audit?at=round:0")).to_contain_text("0 observations in 0 rounds")
    page.locator("#then").get_by_role("link", name="CycE").click()
    expect(page.locator("main")).to_contain_text("No rule yet")
    page.get_by_role("link", name="See it as it is now").click()
    expect(page.locator(".revoked")).to_contain_text(lab.gone)
    expect(page.locator(".truth td > a", has_text=lab.gone)).to_have_count(0)
    page.get_by_role("link", name="See the certificate").click()
    expect(page.locator("h1")).to_contain_text("certified")
    expect(page.locator(".truth td > a", has_text=lab.gone)).to_have_count(1)


def test_a_time_that_is_shown_can_be_typed_back(page):
    expect(visit(page, "/audit")).to_contain_text("Time (Asia/Tokyo)")
    shown = page.locator("tr", has_text="first.csv").locator("time").inner_text()
    assert shown.endswith("20:00")
    page.get_by_label("An event").fill(shown)
    press(page, "Show that state")
    expect(page.locator("#then")).to_contain_text("16 observations in 1 round")


def test_verify_says_whether_a_noted_head_was_found(page, lab):
    for noted, verdict in (lab.noted.hash, f"at event {lab.noted.position}"), ("0" * 64, "not in"):
        visit(page, "/audit")
        page.get_by_label("A head hash").fill(noted)
        press(page, "Recheck")
        expect(page.get_by_role("status")).to_contain_text(verdict)


def test_a_phone_shows_status_rule_and_witnesses(page):
    page.set_viewport_size(PHONE)
    widest = f"/genes/{MODEL.genes.index('CycA')}"
    for path, parts in ("/", ".genes .status, .genes code"), (widest, ".truth td, .cards td"):
        assert max(box["right"] for box in boxes(visit(page, path).locator(parts))) < PHONE["width"]


def test_refusals_speak_of_the_page(page, lab, tmp_path):
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.7\n\xe2\xe3")
    state = {f"{part}:{gene}": 0 for part in ("before", "after") for gene in MODEL.genes}
    rows = [{"id": "Q0003"} | dict.fromkeys(state, "") | {"after:CycE": 900}, {"id": "x"} | state]
    for path, words in (
        (tmp_path / "scan.pdf", ["scan.pdf", "Save the table as xlsx or CSV"]),
        (write_rows(tmp_path / "a.csv", rows), ["“Corrections and extra rows”", "“Accept rows"]),
        (write_rows(tmp_path / "b.csv", [{"x": 1}]), ["b.csv"]),
    ):
        visit(page, "/queue")
        upload(page, path)
        text = page.locator(".bad").inner_text()
        assert all(word in text for word in words) and not re.search("--|`|UTF", text), text


def test_an_imported_file_is_retracted_by_its_name(page, lab, tmp_path):
    row = {f"before:{gene}": 0 for gene in MODEL.genes} | {"after:CycD": 12.5}
    lab.tell(write_rows(tmp_path / "old, by Bo.csv", [row | {"id": "a/b"}, row | {"id": "c"}]))
    visit(page, "/queue")
    page.get_by_label("Ids, plates").fill("old, by Bo.csv")
    page.get_by_label("Reason", exact=True).fill("another strain")
    page.get_by_label("Who retracts").fill("me")
    press(page, "Retract")
    confirm(page, "Retract these wells")
    assert lab.withdrawn().keys() == {lab.gone, "a/b", "c"}
    page.get_by_role("link", name="a/b").click()
    expect(page.locator("h1")).to_have_text("Well a/b · retracted")


def test_a_certified_model_is_exported_whole(page, lab):
    expect(page.locator("#exports")).not_to_contain_text("leave out")
    assert download(page, "AEON").path().read_text().count("$") == len(MODEL.genes)


def test_predictions_and_interventions_on_the_page_and_through_the_api(page, lab):
    page.get_by_label("Hold off").fill("CycD, Nothing")
    press(page, "Predict")
    expect(page.get_by_role("alert")).to_contain_text("'Nothing' is not one of the genes")
    page.get_by_label("Hold off").fill("CycD")
    page.get_by_label("Hold on").fill("Rb")
    press(page, "Predict")
    expect(page.locator("#answer tr:has(th a:text-is('E2F')) td").first).to_have_text("off")
    page.get_by_label("Hold on").fill("")
    page.get_by_label("Goal: ends off").fill("E2F")
    page.get_by_label("Most further holds").fill("1")
    press(page, "Predict")
    found = lab.interventions({"E2F": False}, 1, {"CycD": False})
    expect(page.locator("#answer tbody tr")).to_have_count(len(found.sets))

    address, token = lab.link.split("/?token=")
    post = partial(page.request.post, headers={"Authorization": f"Bearer {token}"})
    asked = {"hold": {"CycD": False}, "goal": {"E2F": False}, "max_holds": 1}
    assert post(f"{address}/api/interventions", data=asked).json() == found.model_dump(mode="json")
    genes = post(f"{address}/api/predict", data={"hold": {"Rb": True}}).json()["genes"]
    assert (genes["E2F"]["outcome"], genes["E2F"]["certified"]) == ("off", True)
    assert post(f"{address}/api/predict", data={"hold": {"Z": True}}).status == 422
