import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ableloop.agent import Campaign, simulated, train
from ableloop.inference import Evidence, fit, proposer_named
from ableloop.inference.neural.checkpoints import SHIPPED, read
from ableloop.inference.neural.synthetic import random_dataset, random_rule
from ableloop.inference.search.registry import neural_source
from ableloop.logic import InputError, Observations, Rule, compare, random_network
from ableloop.logic.canalizing import layers_of, rule_of
from tests.helpers import all_states, cli, cli_json, evidence_for, outputs_of


def screen(network, rows, seed=0):
    before = np.random.default_rng(seed).integers(0, 2, (rows, len(network.genes)), np.int8)
    return before, network.step(before)


def shortlists(before, after):
    evidence = Evidence(Observations(range(len(before)), before, after))
    return [neural_source(None).shortlist(evidence, gene, 12) for gene in range(evidence.genes)]


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "untrained.safetensors"
    train(path, steps=1)
    return str(path)


@pytest.mark.parametrize("seed", range(5))
def test_layers_rebuild_their_rule_around_a_core_that_nothing_canalizes(seed):
    rng = np.random.default_rng(seed)
    for rule in (random_rule(0, 7, rng) for _ in range(60)):
        layers, core = layers_of(rule)
        assert rule_of([step for layer in layers for step in layer], core) == rule
        states = all_states(7)
        outputs = outputs_of(core, states)
        for gene in core.regulators:
            assert all(len(set(outputs[states[:, gene] == value])) == 2 for value in (0, 1))


def test_synthetic_data_follow_their_rules():
    datasets = [random_dataset(np.random.default_rng(seed)) for seed in range(30)]
    clean = [data for data in datasets if not data.noise and data.before.min() >= 0]
    assert 0 < len(clean) < len(datasets)
    for rules, before, after, _ in clean:
        assert (outputs_of(rules[0], before) == after[:, 0]).all()


@pytest.mark.parametrize("proposer", ["neural", "neural-table", "hybrid"])
def test_the_shipped_checkpoint_recovers_a_published_model(cell_cycle, proposer):
    report = fit(*screen(cell_cycle, 600), cell_cycle.genes, proposer)
    assert compare(report, cell_cycle).exact == 10
    assert Path(SHIPPED).stat().st_size < 5_000_000


def test_it_is_the_training_that_finds_the_rules(untrained):
    network = random_network(30, 4, seed=1)
    data = screen(network, 200)
    assert compare(fit(*data, network.genes, "neural"), network).exact == 30
    assert compare(fit(*data, network.genes, "neural", checkpoint=untrained), network).exact < 12


@pytest.mark.parametrize(("genes", "rows"), [(1, 4), (2, 30), (200, 150), (12, 20_000)])
def test_one_checkpoint_serves_any_size(genes, rows):
    network = random_network(genes, 3)
    exact = compare(fit(*screen(network, rows), network.genes, "neural"), network).exact
    assert exact >= 0.98 * genes


def test_it_ignores_row_order_and_follows_gene_order():
    before, after = screen(random_network(15, 4), 120)
    rng = np.random.default_rng(0)
    found, rows, genes = shortlists(before, after), rng.permutation(120), rng.permutation(15)
    assert max(map(len, found)) == 8
    assert shortlists(before[rows], after[rows]) == found
    for gene, (best, *_) in zip(genes, shortlists(before[:, genes], after[:, genes]), strict=True):
        renamed = Rule(tuple(genes[list(best.regulators)]), best.table)
        assert renamed.table_over(sorted(renamed.regulators)) == found[gene][0].table
        assert tuple(sorted(renamed.regulators)) == found[gene][0].regulators


@pytest.mark.parametrize("seed", range(10))
def test_candidates_fit_the_data_and_cost_what_the_search_would_charge(seed):
    rng = np.random.default_rng(seed)
    before = rng.integers(0, 2, (40, 8))
    outputs = outputs_of(random_rule(0, 8, rng), before)
    evidence = evidence_for(before, outputs)
    searched = {rule: cost for cost, rule in proposer_named().propose(evidence, 0, count=16)}
    for cost, rule in proposer_named("neural").propose(evidence, 0, count=8):
        assert (outputs_of(rule, before) == outputs).all()
        if rule in searched and not layers_of(rule)[1].width:
            assert cost == pytest.approx(searched[rule])
    assert proposer_named("hybrid").propose(evidence, 0)[0].cost <= min(searched.values()) + 1e-9


def test_it_tolerates_noise_and_unknowns():
    network, rng = random_network(20, 3), np.random.default_rng(1)
    before, after = screen(network, 400)
    after = np.where(rng.random(after.shape) < 0.1, -1, after ^ (rng.random(after.shape) < 0.05))
    before[rng.random(before.shape) < 0.03] = -1
    assert compare(fit(before, after, network.genes, "neural", noise=0.05), network).exact == 20


def test_a_neural_campaign_certifies_and_verifies(tmp_path, cell_cycle):
    with simulated(tmp_path, cell_cycle, proposer="neural") as campaign:
        report = campaign.run()
        assert campaign.verify().ok
    assert (report.stop_reason, compare(report, cell_cycle).exact) == ("all certified", 10)


def test_a_campaign_ends_even_if_its_proposer_finds_nothing(tmp_path, untrained):
    network = random_network(8, 4, seed=2)
    with simulated(
        tmp_path, network, proposer="neural", checkpoint=untrained, max_regulators=4
    ) as c:
        report = c.run()
    assert report.stop_reason == "blocked"
    assert any("hybrid" in gene.note for gene in report.genes.values())
    assert not compare(report, network).wrong_certificates


def test_d4_rescues_what_the_proposer_misses_and_marks_it(cell_cycle, untrained):
    data = screen(cell_cycle, 400)
    plain, rescued = (
        fit(*data, cell_cycle.genes, "neural", checkpoint=untrained, rescue=rescue)
        for rescue in (False, True)
    )
    assert compare(plain, cell_cycle).exact < 6 < 9 <= compare(rescued, cell_cycle).exact
    for before, after in zip(plain.genes.values(), rescued.genes.values(), strict=True):
        assert after.heuristic == (after.rule != before.rule) == ("D4" in after.note)
        assert after.status != "certified"


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("ableloop.agent.jobs.training._SAVE_EVERY", 2)

    def interrupt(done, loss):
        raise KeyboardInterrupt

    whole, resumed = tmp_path / "whole.safetensors", tmp_path / "resumed.safetensors"
    train(whole, seed=3, steps=4)
    with pytest.raises(KeyboardInterrupt):
        train(resumed, seed=3, steps=4, progress=interrupt)
    assert "seed 3" in cli("train", "--out", resumed, "--steps", 4, ok=False).stderr
    shown = cli("train", "--out", resumed, "--steps", 4, "--seed", 3).stderr
    assert "Step 4 of 4" in shown and "Step 2" not in shown
    first, second = read(str(whole))[0], read(str(resumed))[0]
    assert all(first[name].equal(second[name]) for name in first)
    assert sorted(tmp_path.iterdir()) == [resumed, whole]
    assert "new .safetensors" in cli("train", "--out", whole, ok=False).stderr


def test_a_bad_choice_is_refused_before_anything_is_made(tmp_path):
    (tmp_path / "bad").write_text("not weights")
    for settings in {"proposer": "nueral"}, {"proposer": "neural", "checkpoint": tmp_path / "bad"}:
        with pytest.raises(InputError, match=r"no proposer|not a checkpoint"):
            Campaign.create(tmp_path / "c", ["A"], **settings)
    assert not (tmp_path / "c").exists()


def test_torch_loads_only_when_used(tmp_path, small):
    with simulated(tmp_path / "c", small, proposer="neural") as campaign:
        campaign.run()
    cli("example", "cell-cycle", tmp_path)
    table = tmp_path / "observations.csv"
    assert cli_json("fit", table, "--proposer", "neural", "--rescue")["genes"]["CycD"]["rule"]
    script = (
        "import sys; sys.modules['torch'] = None; from ableloop.agent.cli.main import main; main()"
    )
    for words in ["fit", table], ["status", tmp_path / "c"], ["fit", table, "--proposer", "neural"]:
        done = subprocess.run(
            [sys.executable, "-c", script, *words], capture_output=True, text=True
        )
        assert bool(done.returncode) == ("neural" in words) == ("`neural` extra" in done.stderr)
