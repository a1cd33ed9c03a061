"""From reagents to a plate, and from the reader's file back."""

from playwright.sync_api import expect

from ableloop.agent import Campaign
from tests.agent.web.acts import confirm, download, press, upload, visit
from tests.helpers import read_rows


def grid_of(queries):
    """As a plate reader writes it, with the first half of the wells high."""
    levels = {query.well: "2.41" if at < 8 else "0.08" for at, query in enumerate(queries)}
    rows = [[row, *(levels.get(f"{row}{n:02}", "") for n in range(1, 13))] for row in "ABCDEFGH"]
    return "\n".join(map("\t".join, [["Results"], ["", *map(str, range(1, 13))], *rows]))


def test_maps_and_pick_lists_agree_and_a_readers_grid_is_taken(show, page, tmp_path):
    reagents = {
        gene: {
            value: {
                "name": f"{gene}-{value}",
                "plate": "S1",
                "well": f"{gene}{n}",
                "nanolitres": 50,
            }
            for n, value in enumerate(["off", "on"], 1)
        }
        for gene in "ABCD"
    }
    settings = {"reagents": reagents, "first_round": 16, "well_price": 1, "max_cost": 99}
    with Campaign.create(tmp_path / "lab", list("ABCD"), **settings) as lab:
        first = lab.ask()[0]
        page.goto(show(lab.path))
        page.get_by_label("Budget in money").fill("20.5")
        press(page, "Change")
        confirm(page, "Change the budget")
        assert (lab.settings.max_cost, lab.settings.budget) == (20.5, None)
        names = ", ".join(dose.reagent.name for dose in lab.contents(first))
        expect(visit(page, "/queue").locator("#set-Q0001")).to_contain_text(f"Add: {names}")
        figure = visit(page, "/plates/P1").locator("figure", has_text="B-on")
        echo = download(page, "Echo transfers")
        assert echo.suggested_filename == "lab-round-1-P1-echo.csv"
        wells = [row for row in read_rows(echo.path()) if row["Source Well"] in ("B2", "B02")]
        expect(figure).to_contain_text(f"{len(wells)} wells50 nL each, from S1:B02")

        for name in "read.txt", "P1 C.txt":
            (tmp_path / name).write_text(grid_of(lab.pending()))
        visit(page, "/queue")
        upload(page, tmp_path / "read.txt")
        expect(page.get_by_role("alert")).to_contain_text("“Gene” in the form")
        visit(page, "/queue")
        upload(page, tmp_path / "P1 C.txt")
        expect(page.locator("main")).to_contain_text("were taken for C")
        confirm(page, "Record these results")
        expect(visit(page, "/well?id=Q0001")).to_contain_text("2.41")
