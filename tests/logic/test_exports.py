from dataclasses import replace
from functools import reduce

import libsbml
import networkx
import numpy as np
import pandas as pd
import pytest

from ableloop.agent import Campaign, fit_table, simulated
from ableloop.inference import fit
from ableloop.logic import InputError, export_model, parse_bnet, read_bnet, read_model, write_bnet
from ableloop.logic.equivalence import equivalent
from ableloop.logic.formats.models.aliases import identifiers
from ableloop.logic.formats.priors import read_prior
from tests.helpers import all_states, cli_json

NAMES = ("NF-kB", "NF_kB", "true", '<a b="&">', "4EBP1", "#β x", "Alone")
MODEL = replace(
    parse_bnet("A, A\nB, A & !C\nC, (A & !B) | (B & !A)\nD, 1\nE, 0\nF, !(B & (C | D))\nG, 0"),
    genes=NAMES,
)
CONSTANTS = {NAMES[3]: {"rule": "1"}, NAMES[4]: {"rule": "0"}, NAMES[6]: {"rule": "0"}}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    with simulated(tmp_path_factory.mktemp("campaign"), MODEL, prior=CONSTANTS) as campaign:
        return campaign.run()


@pytest.mark.parametrize("name", ["m.bnet", "m.aeon", "m.sbml"])
def test_an_input_is_exported_as_no_guess(tmp_path, report, name):
    given = report.genes[NAMES[0]].model_copy(update={"status": "input"})
    with_input = report.model_copy(update={"genes": report.genes | {NAMES[0]: given}})
    export_model(with_input, tmp_path / name)
    text = (tmp_path / name).read_text()
    assert "an input, which keeps its value" in text and "NOT CERTIFIED" not in text
    found = read_model(tmp_path / name)
    at = found.genes.index(NAMES[0])
    assert found.expressions[at].genes == (at,)


def sbml_errors(path):
    document = libsbml.readSBMLFromFile(str(path))
    document.checkConsistency()
    found = map(document.getError, range(document.getNumErrors()))
    return [error.getMessage() for error in found if error.isError() or error.isFatal()]


def doubting(report, name):
    unsure = report.genes[name].model_copy(update={"status": "unique"})
    return report.model_copy(update={"genes": report.genes | {name: unsure}})


@pytest.mark.parametrize("kind", ["bnet", "sbml", "aeon"])
def test_a_model_comes_back_whole_and_can_be_simulated(report, tmp_path, kind):
    export_model(report, path := tmp_path / f"model.{kind}")
    network = read_model(path)
    assert network.genes == NAMES
    assert all(map(equivalent, network.expressions, MODEL.expressions))
    assert cli_json("run", tmp_path / "c", "--simulate", path)["comparison"]["exact"] == len(NAMES)


@pytest.mark.parametrize("kind", ["bnet", "sbml", "aeon"])
def test_aeon_reads_the_same_functions(report, tmp_path, kind):
    aeon = pytest.importorskip("biodivine_aeon")
    export_model(report, path := tmp_path / f"model.{kind}")
    network = aeon.BooleanNetwork.from_file(str(path))
    names, states = identifiers(NAMES), all_states(len(NAMES))
    assert sorted(network.variable_names()) == sorted(names)
    for name, outputs in zip(names, MODEL.step(states).T, strict=True):
        function = network.get_update_function(name).as_expression()
        assert [function(dict(zip(names, map(bool, x), strict=True))) for x in states] == list(
            outputs
        )


@pytest.mark.parametrize("kind", ["sbml", "aeon"])
def test_a_rule_that_is_not_certified_is_left_unknown(report, tmp_path, kind):
    aeon, path = pytest.importorskip("biodivine_aeon"), tmp_path / f"model.{kind}"
    for name, alias in ("NF_kB", "NF_kB"), ("Alone", "Alone"):
        export_model(doubting(report, name), path)
        assert aeon.BooleanNetwork.from_file(str(path)).get_update_function(alias) is None
        with pytest.raises(InputError, match="has no rule"):
            read_model(path)
        export_model(doubting(report, name), path, guesses=True)
        assert "NOT CERTIFIED (unique)" in path.read_text()
        assert all(map(equivalent, read_model(path).expressions, MODEL.expressions))


@pytest.mark.parametrize("guesses", [False, True])
@pytest.mark.parametrize("doubted", [NAMES[:0], NAMES[1:2], NAMES[3:5], NAMES], ids=len)
def test_every_kind_of_sbml_is_valid_and_loads_in_aeon(report, tmp_path, doubted, guesses):
    export_model(reduce(doubting, doubted, report), path := tmp_path / "model.sbml", guesses)
    assert sbml_errors(path) == []
    network = pytest.importorskip("biodivine_aeon").BooleanNetwork.from_file(str(path))
    unknown = [network.get_update_function(name) is None for name in identifiers(NAMES)]
    assert unknown == [name in doubted and not guesses for name in NAMES]


def test_a_campaign_with_no_results_exports_valid_sbml(tmp_path):
    with Campaign.create(tmp_path, ["A", "B"]) as campaign:
        campaign.export(tmp_path / "model.sbml", guesses=True)
    assert sbml_errors(tmp_path / "model.sbml") == []


def test_boolnets_own_words_are_not_written_as_genes(tmp_path):
    network = parse_bnet("ALL, Any\nAny, !maj\nmaj, SUMIS & timeGT\nT, T")
    write_bnet(network, tmp_path / "m.bnet")
    text = (tmp_path / "m.bnet").read_text()
    assert "\ng_ALL, g_Any\n" in text
    assert "\ng_maj, g_SUMIS & g_timeGT\nT, T\n" in text
    assert read_bnet(tmp_path / "m.bnet") == network


@pytest.mark.parametrize("kind", ["sbml", "aeon"])
def test_what_aeon_writes_is_read(shared, tmp_path, kind):
    aeon, source = (
        pytest.importorskip("biodivine_aeon"),
        shared / "models/003-mammalian-cell-cycle.bnet",
    )
    (path := tmp_path / f"model.{kind}").write_text(
        getattr(aeon.BooleanNetwork.from_file(str(source)), f"to_{kind}")()
    )
    ours, theirs = read_bnet(source), read_model(path)
    states, order = (
        np.random.default_rng(0).integers(0, 2, (2000, 20)),
        list(map(ours.genes.index, theirs.genes)),
    )
    assert (theirs.step(states[:, order]) == ours.step(states)[:, order]).all()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('maxLevel="1"', 'maxLevel="3"', "more than three levels"),
        ("<and />", "<plus />", "uses plus"),
        ("</sbml>", "", "not valid SBML"),
        ("<ci>NF_kB</ci>", "<ci>Z</ci>", "not valid SBML"),
        (
            "<and />",
            "<and />" + "<apply><not/>" * 5000 + "<true/>" + "</apply>" * 5000,
            "nests over",
        ),
    ],
    ids=range(5),
)
def test_bad_sbml_is_refused(report, tmp_path, old, new, complaint):
    export_model(report, path := tmp_path / "model.sbml")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        read_model(path)


def test_the_graph_keeps_names_signs_and_doubts(report, tmp_path):
    for kind in "graphml", "sif":
        export_model(doubting(report, "NF_kB"), tmp_path / f"graph.{kind}")
    graph, prior = (
        networkx.read_graphml(tmp_path / "graph.graphml"),
        read_prior(tmp_path / "graph.sif", NAMES),
    )
    assert tuple(graph) == NAMES
    assert graph.edges["true", "NF_kB"] == {"sign": -1, "certified": False}
    assert graph.edges["NF-kB", "true"] == {"sign": 0, "certified": True}
    assert "true\t-1?\tNF_kB" in (tmp_path / "graph.sif").read_text()
    signs = {(s, t): "?+-"[data["sign"]] for s, t, data in graph.edges(data=True)}
    assert signs == {
        (s, t): sign for t, known in prior.items() for s, sign in known.regulators.items()
    }


def test_fit_takes_frames_and_a_report_gives_one():
    states = all_states(len(NAMES))
    before, after = (
        pd.DataFrame(x, columns=NAMES).astype("boolean") for x in (states, MODEL.step(states))
    )
    after.iloc[0, 1] = pd.NA
    found = fit(before, after[list(reversed(NAMES))])
    whole = pd.concat([before.add_prefix("before:"), after.add_prefix("after:")], axis=1)
    assert found == fit(whole) and found.rules() == fit(states, MODEL.step(states), NAMES).rules()
    assert found == fit_table(whole).model_copy(update={"scorecard": None})
    assert found.to_dataframe().loc["NF_kB", "rule"] == 'NF-kB & !"true"'
    assert "&lt;a b=" in found._repr_html_() and "<a " not in found._repr_html_()
    with pytest.raises(InputError, match="Alone"):
        fit(before, after.drop(columns="Alone"))


def test_tell_takes_a_sheet_or_plain_columns_as_a_frame(tmp_path, small):
    with Campaign.create(tmp_path, small.genes) as campaign:
        while len(sheet := campaign.ask_frame()):
            after = small.step(sheet.filter(like="before:"))
            if campaign.status().rounds % 2:
                sheet[[f"after:{gene}" for gene in small.genes]] = after
            else:
                sheet = pd.DataFrame(after, index=sheet["id"], columns=small.genes)
            assert {row.action for row in campaign.tell(sheet[::-1]).rows} == {"recorded"}
        assert campaign.status().genes["B"].rule == "A & !D"
        assert campaign.status().stop_reason == "all certified"
