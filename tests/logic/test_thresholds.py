import numpy as np
import pytest

from ableloop.agent import Campaign, fit_table, simulated
from ableloop.logic import InputError, Observation, compare, read_table
from ableloop.logic.records.threshold_fitting import thresholds_for
from tests.helpers import all_states, answers, cli, cli_json, write_rows, write_table


def fitted(values):
    seen = [Observation("", "0", "?", raw_after={0: float(value)}) for value in values]
    return thresholds_for(seen, {}, {})[0]


@pytest.mark.parametrize("size", [30, 100, 1000])
@pytest.mark.parametrize("shape", ["normal", "uniform", "lognormal", "exponential"])
def test_one_hump_is_not_forced_into_two(shape, size):
    bands = [
        fitted(getattr(np.random.default_rng(seed), shape)(size=size)).band for seed in range(8)
    ]
    assert sum(band is not None for band in bands) <= (2 if size == 30 else 0)


@pytest.mark.parametrize("share_on", [0.05, 0.5, 0.9])
def test_two_humps_get_a_band_between_them(share_on):
    rng = np.random.default_rng(0)
    on = rng.random(200) < share_on
    values = np.where(on, rng.normal(900, 120, 200), rng.normal(100, 30, 200))
    threshold = fitted(values)
    symbols = np.array([threshold.symbol(value) for value in values])
    assert threshold.symbol(np.mean(threshold.band)) == "?"
    assert (symbols == np.where(on, "1", "0")).mean() > 0.99


def test_a_continuous_campaign_certifies_and_keeps_its_raw_values(tmp_path, small):
    with simulated(tmp_path, small, oracle_options={"spread": 0.12}, noise="estimate") as campaign:
        report = campaign.run()
        assert (report.stop_reason, compare(report, small).inexact) == ("all certified", [])
        assert 0.2 < np.mean(report.genes["A"].threshold.band) < 0.8
        assert len(campaign.journal.current().observations["Q0001"].raw_after) == 6
        assert campaign.verify().ok


def test_changing_a_threshold_is_an_event_that_revisits_the_certificates(tmp_path, small):
    with Campaign.create(tmp_path, small.genes, thresholds={"C": [20, 60]}) as campaign:
        while queries := campaign.ask():
            readings = {
                name: row | {"C": 80 if row["C"] else 1}
                for name, row in answers(small, queries).items()
            }
            campaign.tell(readings)
        assert campaign.status().genes["C"].rule == "A | B", "a raw 1 is a low level, not on"
        assert {row.action for row in campaign.tell(readings).rows} == {"skipped"}
        campaign.configure(thresholds={"C": 50})
        assert campaign.status().stop_reason == "all certified"
        campaign.configure(thresholds={"C": [50, 90]})
        assert set(campaign.certificates()) == set("ABDEF")
        assert [change.kind for change in campaign.history("C")].count("threshold") == 3
        assert campaign.verify().ok


def test_a_gene_that_is_not_bimodal_is_reported(tmp_path, small):
    rng = np.random.default_rng(0)
    with Campaign.create(tmp_path, small.genes, thresholds={"E": "fit"}) as campaign:
        while queries := campaign.ask():
            campaign.tell(
                {n: row | {"E": rng.normal(5)} for n, row in answers(small, queries).items()}
            )
        gene = campaign.status().genes["E"]
    assert (gene.rule, gene.blocked, gene.threshold.origin) == (None, True, "not bimodal")
    assert "not bimodal" in gene.note


def test_reference_wells_set_the_threshold(tmp_path):
    rows = [
        {"reference": r, "before:A": "", "after:A": x}
        for r, x in [("off", 9), ("OFF", 11), ("on", 48), ("on", 52)]
    ]
    rows += [{"before:A": 0, "after:A": 45}, {"before:A": 1, "after:A": 14}]
    gene = fit_table(read_table(write_rows(tmp_path / "t.csv", rows))).genes["A"]
    assert (gene.rule, gene.threshold.origin) == ("!A", "controls")


def test_a_plainly_continuous_table_needs_no_option_even_with_decimal_commas(tmp_path, small):
    states = all_states(6)
    after = small.step(states) * 4 + np.random.default_rng(0).normal(2, 0.3, states.shape).round(2)
    table = write_table(tmp_path / "t.csv", small.genes, states, after)
    table.write_text(table.read_text().replace(",", ";").replace(".", ","))
    assert cli_json("fit", table)["genes"]["B"]["rule"] == "A & !D"
    report = cli_json("run", tmp_path / "c", "--replay", table)
    assert report["stop_reason"] == "all certified"
    cli("verify", tmp_path / "c")


def test_the_measured_yeast_series_loads_and_certifies_nothing(shared, tmp_path):
    table = shared / "replay" / "yeast_time_series.csv"
    assert len(cli_json("fit", table, "--time-series")["genes"]) == 4
    report = cli_json("run", tmp_path, "--replay", table, "--time-series")
    assert report["finished"]
    assert not any(gene["status"] == "certified" for gene in report["genes"].values())


@pytest.mark.parametrize("thresholds", [{"A": [2, 1]}, {"Z": 1}, "guess", {"A": float("nan")}])
def test_bad_thresholds_are_refused(tmp_path, thresholds):
    with pytest.raises(InputError, match=r"threshold|not one of the genes"):
        Campaign.create(tmp_path, ["A"], thresholds=thresholds)
