"""Fifty genes, and a round on three 384-well plates: on screen and on paper."""

import re
from dataclasses import replace
from itertools import combinations

import pytest
from playwright.sync_api import expect

from ableloop.agent import Campaign
from ableloop.logic.random_networks import random_network
from tests.agent.web.acts import boxes, download, on_a4, overlap, press, visit
from tests.agent.web.conftest import shown
from tests.helpers import answers

MODEL = replace(random_network(50, 5, 1), genes=tuple(f"Receptor{n}" for n in range(50)))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The results of the first round's first few wells are in."""
    folder = tmp_path_factory.mktemp("wide") / "my läb"
    with Campaign.create(folder, MODEL.genes, first_round=860, plate_wells=384) as campaign:
        campaign.tell(answers(MODEL, campaign.ask()[:60]))
        with shown(folder) as campaign.link:
            yield campaign


@pytest.fixture(autouse=True)
def _signed_in(page, lab):
    page.goto(lab.link)


def test_the_printed_queue_says_what_goes_into_every_well(page, lab):
    visit(page, "/queue")
    on_a4(page)
    assert page.title() == "my läb · round 1 · Queue"
    assert page.locator(".contents td:nth-child(3)").all_inner_texts() == [
        {0: "All off", 50: "All on"}.get(len(on), f"On: {', '.join(on)}. The rest off.")
        for on in ([gene for gene in MODEL.genes if q.before[gene]] for q in lab.pending())
    ]
    assert page.locator(".long").evaluate_all(
        "all => all.map(one => one.scrollHeight - one.clientHeight)"
    ) == [0, 0, 0]
    ids, cells = boxes(page.locator(".plate a")), boxes(page.locator(".plate td:has(a)"))
    assert min(cell["width"] - one["width"] for one, cell in zip(ids, cells, strict=True)) > 4


def test_each_gene_has_a_map_to_pipette_from(page, lab):
    visit(page, "/queue")
    page.get_by_role("link", name="each reagent of P3").click()
    expect(page.locator("figure")).to_have_count(50)
    wanted = [q.well for q in lab.pending() if q.plate == "P3" and q.before["Receptor7"]]
    figure = page.locator("figure", has_text="Receptor7 on")
    dots = re.findall(r"M(\d+) (\d+)", figure.locator("path").get_attribute("d"))
    assert [f"{chr(64 + int(row))}{int(column):02}" for column, row in dots] == wanted
    spans = re.findall(r"([A-P])(\d\d)(?:\u2011[A-P](\d\d))?", figure.locator("p").inner_text())
    assert [f"{r}{n:02}" for r, a, b in spans for n in range(int(a), int(b or a) + 1)] == wanted


def test_downloads_are_named_and_say_what_they_leave_out(page):
    expect(page.locator("#exports")).to_contain_text("SBML and AEON leave out the 50 rules")
    plain, guessed = download(page, "AEON"), download(page, "AEON with guesses")
    assert [file.path().read_text().count("$") for file in (plain, guessed)] == [0, 50]
    visit(page, "/queue")
    assert download(page, "Download CSV").suggested_filename == "my-läb-round-1-sheet.csv"


def test_open_genes_come_first_and_can_be_picked_out(page, lab):
    genes, names = lab.status().genes, page.locator(".genes tbody th")
    unsettled = [name for name, gene in genes.items() if gene.status == "open"]
    assert names.all_inner_texts()[: len(unsettled)] == unsettled != []
    page.get_by_role("link", name=f"{len(unsettled)} open").click()
    expect(names).to_have_text(unsettled)
    page.locator("[name=status]").select_option("any")
    page.get_by_label("Gene or regulator").fill("receptor17")
    press(page, "Filter")
    page.get_by_role("link", name="Gene", exact=True).click()
    expect(names).to_have_text([n for n, g in genes.items() if "Receptor17" in (n, *g.regulators)])


def test_the_overview_forecasts_the_cost_in_all_and_by_gene(page, lab):
    outlook = lab.status().outlook
    expect(page.locator("#outlook dd").first).to_have_text("{:,} to {:,}".format(*outlook.wells))
    names = page.locator(".genes tbody th").all_inner_texts()
    expect(page.locator("td.cost")).to_have_text([f"about {outlook.genes[n]}" for n in names])
    page.get_by_label("Further wells").fill(str(least := min(outlook.genes.values())))
    press(page, "Estimate")
    bought = f"{least} more wells should be enough for {len(outlook.settled_by(least))} of the 50"
    expect(page.locator("#outlook")).to_contain_text(bought)


def test_an_open_gene_says_what_it_needs(page, lab):
    name, gene = next(item for item in lab.status().genes.items() if item[1].missing_rows)
    page.locator(".genes").get_by_role("link", name=name, exact=True).click()
    expect(page.locator(".advice")).to_contain_text(f"It still needs {gene.lacking}")
    expect(page.locator(".truth .missing")).to_have_count(len(gene.missing_rows))


def test_a_large_graph_is_drawn_around_one_gene(page, lab):
    genes = lab.status().genes
    page.get_by_label("Around").select_option("Receptor3")
    press(page, "Draw")
    expect(page.locator("#graph h2")).to_contain_text("around Receptor3")
    targets = {name for name, gene in genes.items() if "Receptor3" in gene.regulators}
    near = {"Receptor3", *genes["Receptor3"].regulators, *targets}
    assert set(page.locator(".graph text").all_text_contents()) == near
    assert not any(overlap(*pair) for pair in combinations(boxes(page.locator(".graph a")), 2))


def test_in_the_printed_report_nothing_covers_a_truth_table(page, lab, tmp_path):
    lab.export_report(tmp_path / "report.html")
    on_a4(page)
    page.goto((tmp_path / "report.html").as_uri())
    tables = boxes(page.locator(".truth"))
    audits = boxes(page.locator("section:has(> .truth) + section"))
    assert len(tables) == 50 and max(table["right"] for table in tables) <= 703
    assert not any(map(overlap, tables, audits))
