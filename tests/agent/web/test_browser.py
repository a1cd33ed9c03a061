from dataclasses import replace

from playwright.sync_api import expect

from ableloop.agent import Campaign, simulated
from ableloop.logic import parse_bnet
from tests.agent.web.acts import upload
from tests.helpers import cli, filled, read_rows, wait_for, write_rows

NASTY = "<img src=x onerror=document.title='hit'>"
MODEL = replace(parse_bnet("A, A\nB, A & !C\nC, B\nD, B | C"), genes=("A", "B", "C", NASTY))


def test_a_campaign_from_its_first_sheet_to_a_revocation(serve, page, tmp_path):
    lab, sheet, complaints = tmp_path / "lab", tmp_path / "sheet.csv", []
    campaign = Campaign.create(lab, MODEL.genes, poll_interval="0.1s")
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: "127.0.0.1" in request.url or complaints.append(request.url))
    page.goto(serve(lab))
    assert "token" not in page.url
    queue = page.url + "queue"
    while wait_for(lambda: campaign.status().finished or campaign.pending()) is not True:
        page.goto(queue)
        first = campaign.status().rounds == 1
        if first:
            page.get_by_label(campaign.pending()[0].well).check()
            page.get_by_role("button", name="Failed").click()
            page.get_by_role("button", name="Mark these wells as failed").click()
            page.get_by_role("link", name="Back to the queue").click()
            expect(page.locator(".plate td.experiment")).to_have_count(len(campaign.pending()))
        with page.expect_download() as download:
            page.get_by_role("link", name="Download CSV").click()
        rows = filled(MODEL, read_rows(download.value.path()))
        if first:
            upload(
                page, write_rows(sheet, [rows[0] | {"after:A": NASTY}, rows[1] | {"id": "Q9999"}])
            )
            expect(page.get_by_role("listitem")).to_contain_text(
                ["line 2: after:A is", "line 3: Q9999"]
            )
            expect(page.get_by_role("button", name="Record")).to_have_count(0)
            page.goto(queue)
        seen = campaign.status().observations
        upload(page, write_rows(sheet, rows))
        expect(page.locator(".figures")).to_contain_text(f"Recorded{len(rows)}")
        assert campaign.status().observations == seen
        page.get_by_role("button", name="Record these results").press("Enter")
        expect(page.get_by_role("heading", name="What changed")).to_be_visible()
    assert "Q0001-2" in campaign.journal.current().observations
    page.get_by_role("link", name="See the overview").click()
    expect(page.locator("main")).to_contain_text("Every gene is certified")
    page.locator("table").get_by_role("link", name=NASTY).click()
    expect(page.locator(".truth tbody tr")).to_have_count(4)
    expect(page.locator("main")).to_contain_text("Passed add-one")
    gene = page.url
    assert NASTY in page.title()

    page.goto(queue)
    page.get_by_label("Ids, plates").fill("P1, P2")
    page.get_by_label("Reason", exact=True).fill(f"Contaminated {NASTY}")
    page.get_by_label("Who retracts").fill("a tester")
    page.get_by_role("button", name="Retract").click()
    page.get_by_role("button", name="Retract these wells").click()
    expect(page.get_by_role("heading", name="What changed")).to_be_visible()
    expect(page.locator(".wrong")).to_contain_text("Revoked: A, B, C")
    page.goto(gene)
    expect(page.locator("main")).to_contain_text(f"by a tester: Contaminated {NASTY}")
    expect(page.get_by_role("cell", name="revoked")).to_be_visible()
    wait_for(campaign.pending)  # the agent takes the campaign up again
    page.get_by_role("link", name="Audit").click()
    page.get_by_role("button", name="Recheck").click()
    expect(page.locator("main")).to_contain_text("Verified")
    page.get_by_label("An event").fill("round:1")
    page.get_by_role("button", name="Show that state").click()
    expect(page.locator("main")).to_contain_text("15 observations in 1 round")
    assert (page.locator("img").count(), complaints) == (0, [])
    campaign.close()


def test_the_report_stands_alone(page, tmp_path):
    with simulated(tmp_path, MODEL) as campaign:
        campaign.run()
        head = campaign.verify().head
    cli("report", tmp_path, "--out", tmp_path / "report.html")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("main")).to_contain_text(head)
    expect(page.locator("main")).to_contain_text("Verified")
    expect(page.locator(".truth")).to_have_count(4)
    assert (len(fetched), page.locator("img, script, button").count()) == (1, 0)
    targets = page.locator("a").evaluate_all("all => all.map(one => one.getAttribute('href'))")
    anchors = page.locator("[id]").evaluate_all("all => all.map(one => `#${one.id}`)")
    assert {anchors.count(target) for target in targets} == {1}
    assert page.pdf().startswith(b"%PDF")


def test_the_report_lists_the_imported_results_that_it_cites_and_counts_the_rest(page, tmp_path):
    before = [[n >> bit & 1 for bit in range(4)] for n in range(1200)]
    columns = ["id", *(f"{part}:{gene}" for part in ("before", "after") for gene in "ABCD")]
    rows = [
        dict(zip(columns, [f"r{n}", *start, *end], strict=True))
        for n, (start, end) in enumerate(zip(before, MODEL.step(before).astype(int), strict=True))
    ]
    with Campaign.create(tmp_path / "lab", list("ABCD")) as campaign:
        campaign.tell(write_rows(tmp_path / "screen.csv", rows))
        campaign.export_report(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    listed = page.locator(".index strong").all_inner_texts()
    assert set(page.locator("[href^='#well-']").all_inner_texts()) == set(listed) != set()
    rest = f"{1200 - len(listed):,} further results imported from screen.csv"
    expect(page.locator("main")).to_contain_text(rest)


def test_an_endpoint_campaign_shows_its_ensemble(page, tmp_path):
    with simulated(tmp_path, MODEL, kind="endpoint", search={"iterations": 2000}) as campaign:
        ensemble = campaign.run().ensemble
        campaign.export_report(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    for text in (
        "Clusters",
        ensemble.interactions[0].clause,
        f"of {ensemble.read_outs:,}",
        "Not certified",
    ):
        expect(page.locator("main")).to_contain_text(text)
