import json
import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from distributed import LocalCluster

from ableloop.agent import Campaign, ensemble, simulated
from ableloop.logic import InputError, parse_bnet, read_bnet, read_problem
from tests.helpers import cli, cli_json, process, read_rows, wait_for, write_rows

CASCADE = parse_bnet("S, S\nT, T\nA, S & !T\nB, A | T\nC, B & S\nD, !C")
MIDAS = """TR:Hep:CellLine,TR:egf,TR:meki,TR:NOINHIB,DA:ALL,DV:erk,DV:akt,ID:well
1,0,0,1,0,0,0,a
1,1,0,1,30,0.9,0.8,b
1,1,1,0,30,0.1,0.7,c
1,,,1,30,0.0, NaN ,d
"""
PRIOR = "egf 1 ras pi3k\nras 1 mek\nmek 1 erk\npi3k 1 akt\nerk -1 akt\n"


@pytest.fixture
def problem_file(tmp_path):
    cli("example", "segment-polarity", tmp_path)
    return tmp_path / "problem.toml"


@pytest.fixture
def midas(tmp_path):
    (tmp_path / "data.csv").write_text(MIDAS)
    (tmp_path / "prior.sif").write_text(PRIOR)
    return tmp_path / "data.csv", tmp_path / "prior.sif"


def stored(folder, query):
    with closing(sqlite3.connect(folder / "models.db", timeout=30)) as database:
        return database.execute(query).fetchall()


def test_the_written_models_explain_the_data(problem_file, tmp_path):
    report = cli_json(
        "ensemble",
        problem_file,
        "--searches",
        6,
        "--out",
        tmp_path / "out",
        "--predict",
        "wg=0,WG=off",
    )
    assert report["best"]["similarity"] == 1
    assert "Not certified" in report["claim"]
    assert report["predictions"]["wg=0,WG=off"]["en_2"] == {"value": False, "agreement": 1}
    texts = ["\n".join(f"{node}, {rule}" for node, rule in report["best"]["rules"].items())]
    for network in [*map(parse_bnet, texts), *map(read_bnet, (tmp_path / "out").glob("*.bnet"))]:
        for _, starts, held, targets in read_problem(problem_file).experiments:
            assert (network.settle(starts, held[None]) == targets).all()
    assert stored(tmp_path / "out", "select count(*) from models") == [(report["models"],)]
    assert (
        "other data or settings"
        in cli("ensemble", problem_file, "--seed", 1, "--out", tmp_path / "out", ok=False).stderr
    )


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_models_survive_a_kill_and_the_search_resumes(problem_file, tmp_path, how):
    out = tmp_path / "out"
    with process("ensemble", problem_file, "--seconds", 200, "--out", out, "--json") as running:
        assert "searches" in wait_for(
            lambda: running.stderr.readline().partition("ompiling")[0][1:]
        )
        running.send_signal(how)
        shown = running.communicate()[0]
    if how == signal.SIGINT:
        assert json.loads(shown)["best"]["similarity"] == 1
    ((done,),) = stored(out, "select max(number) from searches")
    resumed = cli_json("ensemble", problem_file, "--searches", done + 3, "--out", out)
    assert resumed == cli_json("ensemble", problem_file, "--searches", done + 3, "--workers", 1)


def test_a_time_limit_cuts_a_long_search_short(midas):
    found = ensemble(read_problem(*midas), seconds=0.2, iterations=10**7, keep=10**5, workers=1)
    assert 0 < found.report.iterations < 10**7


def test_a_cluster_gives_the_same_ensemble_even_if_it_loses_a_worker(problem_file):
    problem = read_problem(problem_file)
    local = ensemble(problem, searches=30).report
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        victim = cluster.workers[0].process.process

        def progress(done, best):
            if done == 5:
                victim.kill() if hasattr(victim, "kill") else victim.terminate()

        remote = ensemble(
            problem, searches=30, cluster=cluster.scheduler_address, progress=progress
        )
        assert not victim.is_alive()
    assert remote.report == local


def first_round(folder, **private):
    settings = {"kind": "endpoint", "search": {"iterations": 300}, "searches": 2, "budget": 8}
    with simulated(folder, CASCADE, **settings, **private) as campaign:
        assert not private.keys() & campaign.journal.current().settings.keys()
        return campaign.run().ensemble


def test_a_campaign_searches_on_its_cluster_or_else_at_home(tmp_path, caplog):
    alone = first_round(tmp_path / "alone", workers=1)
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert first_round(tmp_path / "cluster", cluster=cluster.scheduler_address) == alone
        assert cluster.workers[0].state.executed_count >= alone.searches == 2
    assert first_round(tmp_path / "typo", cluster="nothing://") == alone
    assert "Searching on this machine" in caplog.text


def test_searches_stop_once_they_agree_wherever_they_run(shared, tmp_path):
    words = "ensemble", shared / "midas/LiverDREAM.csv", "--prior", shared / "midas/LiverDREAM.sif"
    words += "--iterations", 25_000
    report = cli_json(*words, "--workers", 1)
    assert 5 <= report["searches"] < 10 and round(report["best"]["mean_squared_error"], 4) == 0.0395
    cli(*words, "--searches", 2, "--out", tmp_path)
    assert cli_json(*words, "--workers", 3, "--out", tmp_path) == report
    shown = cli(*words, "--out", tmp_path).stdout
    assert "100%" not in shown and "may still be missing" in shown


def test_perfect_models_that_predict_differently_do_not_stop_the_searches(problem_file):
    report = ensemble(read_problem(problem_file)).report
    assert report.searches == 32 and report.members > 20


def test_midas_is_read_as_it_is_really_saved(midas):
    data, prior = midas
    clean = cli_json("ensemble", data, "--prior", prior)
    assert clean["best"]["mean_squared_error"] == pytest.approx((0.01 + 0.04 + 0.01 + 0.09) / 5)
    assert (clean["best"]["rules"]["erk"], clean["read_outs"]) == ("mek", 5)
    for text in (
        MIDAS.replace("\n", "\r"),
        "\ufeff" + MIDAS.replace(",", ";").replace(".", ","),
        MIDAS.replace("TR:meki", "tr:MEK:Inhibitors").replace("DV:erk", "dv:ERK"),
        MIDAS + ",,,,,,,\n\n",
        MIDAS.replace("CellLine", "Cell Line"),
    ):
        data.write_text(text, newline="")
        assert cli_json("ensemble", data, "--prior", prior) == clean


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("0.9", "912", "erk is .* Normalise its values"),
        ("0.9", "high", "line 3: DV:erk is 'high'"),
        ("1,1,1,0", "0,1,1,0", "mixes cell lines"),
        ("DA:ALL", "DA:erk", "DV:akt has no time"),
        (",30,", ",10,", "Its times are: 0, 10"),
        (",0.8,b", "", "line 3 has 6 entries"),
    ],
)
def test_a_bad_midas_file_is_refused(midas, old, new, complaint):
    midas[0].write_text(MIDAS.replace(old, new))
    with pytest.raises(InputError, match=complaint):
        read_problem(*midas, time=30)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"wg -> WG"', '"wg => WG"', "cannot read"),
        ('"wg -> WG"', '"wg -> Wnt"', "'Wnt' is not one"),
        ("cells = 4", "cells = 3", "one for each cell"),
        ("cells = 4", "cell = 4", "Did you mean cells"),
        ('attractor = "stripes"', 'attractor = "spots"', "no state 'spots'"),
        ("wg_1 = 1", "wg_1 = 0.5", "Use 0 or 1"),
    ],
)
def test_a_bad_problem_file_is_refused(problem_file, old, new, complaint):
    problem_file.write_text(problem_file.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        read_problem(problem_file)


def test_a_table_with_hidden_nodes_levels_and_a_wrong_prior(tmp_path):
    rows = [
        {"id": "a", "kind": "endpoint", "hold:S": "on", "after:Out": "0.9"},
        {"id": "b", "kind": "Endpoint", "hold:S": "off", "after:Out": "0"},
        {"id": "c", "kind": "step", "hold:S": "off", "after:Out": "1"},
    ]
    prior = [
        {"source": "S", "target": "Hidden", "sign": "+", "required": ""},
        {"source": "Hidden", "target": "Out", "sign": "+", "required": "yes"},
        {"source": "S", "target": "Out", "sign": "-", "required": "yes"},
    ]
    report = cli_json(
        "ensemble",
        write_rows(tmp_path / "t.csv", rows),
        "--prior",
        write_rows(tmp_path / "p.csv", prior),
    )
    assert report["best"]["rules"] == {"S": "S", "Out": "Hidden", "Hidden": "S"}
    assert report["best"]["similarity"] == pytest.approx(0.95) == report["ceiling"]
    assert report["against_prior"] == ["S -| Out"]
    assert "Skipped line 4: not an endpoint." in report["notes"]


@pytest.mark.parametrize(
    ("data", "prior", "read_outs", "error"),
    [
        ("midas/LiverDREAM.csv", "midas/LiverDREAM.sif", 165, 0.0395),
        ("midas/LiverDataDREAMMIDAS.csv", "midas/LiverDREAM.sif", 165, 0.0395),
        ("midas/ExtLiver.csv", "midas/ExtLiver.sif", 858, 0.0499),
        ("stem_cells/experiments.csv", "stem_cells/prior.csv", 268, 0),
    ],
)
def test_published_data_reach_the_known_optimum(shared, data, prior, read_outs, error):
    report = ensemble(read_problem(shared / data, shared / prior), searches=8).report
    assert (report.read_outs, round(report.best.mean_squared_error, 4)) == (read_outs, error)


def test_an_endpoint_campaign_keeps_to_the_lab_and_learns_what_it_can(tmp_path):
    limits = {"only_off": ["B"], "unforceable": ["D"], "forbidden_pairs": [["A", "C"]]}
    with simulated(
        tmp_path, CASCADE, kind="endpoint", search={"iterations": 4000}, **limits
    ) as campaign:
        report = campaign.run()
        requests = list(campaign.journal.current().requests.values())
        assert report.stop_reason == "blocked" and report.ensemble.best.similarity == 1
        assert len(requests) < 60
        for held in (request.held or "??????" for request in requests):
            assert held.count("?") >= 4 and held[3] != "1" and held[5] == "?" and "?" in held[2:5:2]
        for hold in {"S": True}, {"S": True, "T": True}, {"T": True, "A": True}, {"B": False}:
            (truth,) = CASCADE.settle([[0] * 6], [[hold.get(gene, -1) for gene in CASCADE.genes]])
            assert [one.value for one in campaign.predict(hold).values()] == truth.tolist()
        assert campaign.verify().ok
        campaign.retract([request.id for request in requests], "a test")
        assert campaign.status().ensemble is None
        assert campaign.ask()


def test_an_endpoint_sheet_records_the_holds_that_were_made(tmp_path):
    lab, sheet = tmp_path / "lab", tmp_path / "sheet.csv"
    cli("init", lab, "--genes", ",".join(CASCADE.genes), "--kind", "endpoint")
    cli("ask", lab, "--out", sheet)
    rows = sorted(read_rows(sheet), key=lambda row: -row["do"].count("hold"))
    assert all(
        row["kind"] == "endpoint" and row["do"].startswith("condition all off") for row in rows
    )
    for row in rows:
        held = [[int(row[f"hold:{gene}"] or -1) for gene in CASCADE.genes]]
        (after,) = CASCADE.settle([[0] * 6], held).astype(int)
        row.update({f"after:{gene}": x for gene, x in zip(CASCADE.genes, after, strict=True)})
    rows[0]["do"] = "condition all off, hold D on"
    rows[1].update({f"hold:{gene}": "" for gene in CASCADE.genes})
    rows[2] = dict.fromkeys(rows[2], "") | {"id": rows[2]["id"], "outcome": "failed"}
    receipt = cli("tell", lab, write_rows(sheet, rows)).stdout.splitlines()
    (departures,) = (line for line in receipt if "set differently" in line)
    assert [row for row in rows if row["id"] in departures] == rows[:2]
    assert "Not certified" in cli("status", lab).stdout
    with Campaign.open(lab) as campaign:
        seen = campaign.journal.current().observations
        assert [seen[row["id"]].held for row in rows[:2]] == ["?????1", ""]
        assert np.all([one.kind == "endpoint" for one in seen.values()])
        retry = next(query for query in campaign.ask() if "-" in query.id)
        assert len(retry.held) == 2
        campaign.tell({retry.id: {"D": True}})
        assert campaign.journal.current().observations[retry.id].held.count("?") == 4
