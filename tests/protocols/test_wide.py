import itertools

import numpy as np
import pytest
from distributed import LocalCluster

from ableloop.agent import simulated
from ableloop.inference import fit
from ableloop.logic import Network, Rule, compare, parse_bnet, random_network
from ableloop.logic.monotone import determining_rows, signs_of_rule
from ableloop.store.checker.certificates import Checker
from ableloop.store.checker.sets import Sets
from ableloop.store.checker.terms import Terms


def with_one_rule(text):
    """Thirty narrow genes, and `W`."""
    narrow = random_network(30, 3)
    lines = [
        f"{g}, {e.text(narrow.genes)}"
        for g, e in zip(narrow.genes, narrow.expressions, strict=True)
    ]
    return parse_bnet("\n".join([*lines, f"W, {text}"]))


def joined(operator, width, prefix=""):
    return operator.join(f"{prefix}G{gene}" for gene in range(width))


@pytest.mark.parametrize(
    "rule",
    [
        joined("|", 20),
        joined("&", 16),
        joined("&", 24, "!"),
        f"!G29 & ({joined('|', 14)})",
    ],
    ids=range(4),
)
def test_one_very_wide_gene_ends_open_and_does_not_hold_the_others(tmp_path, rule):
    network = with_one_rule(rule)
    with simulated(tmp_path, network) as campaign:
        report = campaign.run()
        past = campaign.past()
    wide = report.genes["W"]
    others = next(point.spent for point in past.progress if point.certified == 30)
    assert others < 250
    assert (wide.status, wide.blocked, report.counts()["certified"]) == ("open", True, 30)
    assert wide.rule and "would cost over 16,384" in wide.note
    assert report.observations < 2500
    assert not compare(report, network).wrong_certificates


def test_a_rule_that_the_budget_cannot_cover_does_not_spend_it(tmp_path):
    network = with_one_rule(f"!G29 & ({joined('|', 10)})")
    with simulated(tmp_path, network, budget=2000) as campaign:
        report = campaign.run()
        assert (compare(report, network).exact, report.counts()["certified"]) == (31, 30)
        assert report.observations < 1200
        assert "Raise `budget`" in report.genes["W"].note
        campaign.configure(budget=10_000)
        assert campaign.run().stop_reason == "all certified"


def test_a_higher_limit_takes_an_abandoned_gene_up_again(tmp_path):
    network = with_one_rule(joined("|", 8))
    with simulated(tmp_path, network, max_regulators=7) as campaign:
        assert campaign.run().genes["W"].blocked
        campaign.configure(max_regulators=8)
        assert campaign.run().stop_reason == "all certified"


def test_a_seeming_constant_among_many_genes_is_not_certified(tmp_path):
    needle = " & ".join(f"{'!' * (gene % 2)}G{gene}" for gene in range(18))
    network = with_one_rule(needle)
    with simulated(tmp_path, network) as campaign:
        report = campaign.run()
    assert (report.genes["W"].status, report.counts()["certified"]) == ("unique", 30)
    assert "rare combination" in report.genes["W"].note


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_the_determining_rows_leave_one_monotone_rule(width):
    rules = (Rule(tuple(range(width)), table) for table in range(2**2**width))
    monotone = [rule for rule in rules if "?" not in signs_of_rule(rule)]
    tables = np.array([rule.table for rule in monotone])
    for rule in (rule for rule in monotone if rule.essential() == rule):
        assert ((tables ^ rule.table) & determining_rows(rule.table, width) == 0).sum() == 1
    assert determining_rows(0b0110, 2) == 0b1111


def test_the_monotone_claim_is_cheaper_named_and_checked(tmp_path):
    network = with_one_rule(f"!G29 & ({joined('|', 9)})\nX, (G1 & !G2) | (G2 & !G1)")
    with simulated(tmp_path, network, claim="monotone") as campaign:
        report, claims, state = campaign.run(), campaign.certificates(), campaign.journal.current()
        assert campaign.verify().ok
        assert (report.stop_reason, compare(report, network).exact) == ("all certified", 32)
        assert report.observations < 2 * 2**10 / 2
        assert (report.genes["W"].label, report.genes["X"].label) == (
            "certified, if monotone",
            "certified",
        )
        assert "monotone" in " ".join(claims["W"].assumptions)
        checker = Checker(Sets(state.genes, state.counted(), state.asked_in))
        claim, terms = claims["W"], Terms.of(state, state.genes.index("W"), (), False)
        for kept in itertools.combinations(range(len(claim.witnesses)), len(claim.witnesses) - 1):
            fewer = {
                key: tuple(np.array(getattr(claim, key))[[*kept]].tolist())
                for key in ("witnesses", "monotone_rows")
            }
            assert "do not determine" in " ".join(
                checker.as_issued(claim.model_copy(update=fewer), terms)
            )
        campaign.configure(claim="any-rule")
        assert campaign.status().genes["W"].status == "open"


def test_a_large_network_takes_few_observations(tmp_path):
    network = random_network(400, 4, seed=5)
    with simulated(tmp_path, network) as campaign:
        report = campaign.run()
    assert (report.stop_reason, compare(report, network).exact) == ("all certified", 400)
    assert report.observations < 300


def test_a_fit_is_the_same_on_one_core_on_all_and_on_a_cluster():
    network: Network = random_network(450, 4)
    before, steps = np.random.default_rng(0).integers(0, 2, (120, 450)), []
    data = before, network.step(before)
    alone = fit(*data, workers=1, progress=lambda *step: steps.append(step))
    assert (450, 450) in steps
    with LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert fit(*data) == fit(*data, cluster=cluster.scheduler_address) == alone
