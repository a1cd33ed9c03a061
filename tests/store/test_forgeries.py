"""Logs whose chain is rebuilt around a changed certificate. Only a true claim may verify."""

import shutil
from dataclasses import replace
from functools import cache
from tempfile import TemporaryDirectory

import pytest

from ableloop.agent import Campaign, simulated
from ableloop.agent.jobs.examples import example_model
from ableloop.logic import Certificate, parse_bnet
from ableloop.logic.records.faults import ErrorModel, ErrorRates
from ableloop.logic.records.observations import Observation, texts_of
from ableloop.store.chain import Head, linked
from ableloop.store.checker.audits import trials
from ableloop.store.checker.sets import Sets
from ableloop.store.checker.table import Table
from ableloop.store.checker.terms import Terms
from ableloop.store.events import BenchAssessed, CertificatesIssued, GenesAssessed
from ableloop.store.verification import verify_links
from tests.helpers import SMALL_MODEL, all_states
from tests.store.test_frozen import FROZEN

BENCHES = {
    "exact": {},
    "noisy": {"noise": 0.05},
    "lagging": {"noise": "estimate", "oracle_options": {"update_chance": 0.6}},
    "informed": {"claim": "monotone", "prior": {"C": {"regulators": dict.fromkeys("ABE", "?")}}},
}


@cache
def entries_of(bench, model=None):
    network = example_model(model) if model else parse_bnet(SMALL_MODEL)
    with TemporaryDirectory() as folder, simulated(folder, network, **BENCHES[bench]) as campaign:
        assert campaign.run().stop_reason == "all certified"
        assert campaign.verify().problems == []
        return [entry for _, entry in campaign.past().entries], campaign.certificates()


def problems_after(entries, change):
    rebuilt = [entry.model_copy(update={"event": change(entry.event)}) for entry in entries]
    return verify_links(linked(Head(), rebuilt)).problems


def forging(gene, /, **fields):
    def change(event):
        if not isinstance(event, CertificatesIssued):
            return event
        claims = (c.model_copy(update=fields) if c.gene == gene else c for c in event.certificates)
        return CertificatesIssued(certificates=tuple(claims))

    return change


def without_each(items):
    return [items[:at] + items[at + 1 :] for at in range(len(items))]


def false_values(claim):
    """For each field, values that make the certificate claim more than its log supports."""
    rates = claim.rates
    return {
        "gene": ["F", "nobody"],
        "regulators": [("A", "E"), ("A",), ("A", "A")],
        "table": ["0110", "1111", "0011", "01"],
        "witnesses": [claim.witnesses[::-1], claim.witnesses[:1], ("Q9999",) * 4],
        "monotone_rows": [None if claim.monotone_rows else (0, 1, 2, 3), (0, 3)],
        "claim": ["steady", "any-rule" if claim.monotone_rows else "monotone"],
        "fixed_after_round": [claim.fixed_after_round - 1, 99],
        "confirmations": [(), claim.confirmations[:3], ("Q0001", *claim.confirmations[1:])],
        "audits": [(), *without_each(claim.audits), (*claim.audits, "every-state")[-1:]],
        "risk": [None, -1.0, 0.5, claim.risk / 2 if claim.risk else 0.01],
        "noise": [1e-9, 0.45, 0.0 if claim.noise else 0.05],
        "errors": [replace(rates, lag=0.99), replace(rates, false_off=0.4)],
        "margin": [0, claim.margin + 1, 999],
        "error_bound": [claim.error_bound / 10 if claim.error_bound else -1.0],
        "wrong_share": [None, -1.0, *[claim.wrong_share / 2] * (claim.wrong_share > 0)],
        "candidates": [(), ("A", "B")],
        "assumptions": [(), *without_each(claim.assumptions)],
        "cannot_exclude": ["", "Nothing."],
    }


@pytest.mark.parametrize("field", Certificate.model_fields)
@pytest.mark.parametrize("bench", BENCHES)
def test_no_field_of_a_certificate_can_be_changed_to_claim_more(bench, field):
    entries, certificates = entries_of(bench)
    for value in false_values(certificates["C"])[field]:
        assert problems_after(entries, forging("C", **{field: value})), value


def test_a_change_that_leaves_the_claim_true_still_verifies():
    entries, certificates = entries_of("noisy")
    claim = certificates["C"]
    weaker = {"wrong_share": 1.0, "error_bound": 0.5, "assumptions": (*claim.assumptions, "Luck.")}
    assert problems_after(entries, forging("C", **weaker)) == []


@pytest.mark.parametrize("bench", ["exact", "noisy"])
@pytest.mark.parametrize("noise", [1e-9, 0.3])
def test_a_false_rule_fails_even_if_the_findings_and_the_rates_are_forged_to_match(bench, noise):
    entries, certificates = entries_of(bench, "cell-cycle")
    claim, gene = certificates["E2F"], example_model("cell-cycle").genes.index("E2F")
    table = claim.table.replace("1", "0", 1)
    certificate = forging("E2F", table=table, noise=noise)

    def change(event):
        if isinstance(event, BenchAssessed):
            return BenchAssessed(errors=ErrorModel(usual=ErrorRates.flips(noise), common=True))
        if isinstance(event, GenesAssessed) and gene in event.findings:
            found = event.findings[gene]
            found = (
                found.model_copy(update={"table": table}) if found.table == claim.table else found
            )
            return event.model_copy(update={"findings": event.findings | {gene: found}})
        return certificate(event)

    problems = " ".join(p for p in problems_after(entries, change) if "of E2F" in p)
    assert "contradict it" in problems
    assert any(words in problems for words in ("error rates", "less noise"))


def test_a_rule_cannot_be_dated_back():
    def change(event):
        if not isinstance(event, GenesAssessed):
            return forging("C", fixed_after_round=0)(event)
        found = {g: f.model_copy(update={"since_round": 0}) for g, f in event.findings.items()}
        return event.model_copy(update={"findings": found})

    assert "dated earlier" in problems_after(entries_of("exact")[0], change)[0]


@pytest.mark.parametrize("forgery", [{"noise": 1e-9}, {"candidates": ()}, {"audits": ()}])
def test_a_log_of_the_first_release_is_held_to_its_own_terms(tmp_path, forgery):
    with Campaign.open(shutil.copytree(FROZEN / "steps-1", tmp_path / "c")) as campaign:
        entries = [entry for _, entry in campaign.past().entries]
    assert problems_after(entries, forging("B")) == []
    assert problems_after(entries, forging("B", **forgery))


@pytest.mark.parametrize(("fresh", "stable"), [(11, False), (12, True)])
def test_one_round_is_stable_only_with_enough_fresh_wells(fresh, stable):
    _, certificates = entries_of("exact")
    claim = certificates["C"].model_copy(update={"fixed_after_round": 1, "confirmations": ()})
    claim = claim.model_copy(update={"audits": ("stability",)})
    network, states = parse_bnet(SMALL_MODEL), all_states(6)[:fresh]
    pairs = zip(texts_of(states.astype("int8")), texts_of(network.step(states)), strict=True)
    wells = [Observation(f"Q{at}", *pair) for at, pair in enumerate(pairs)]
    sets = Sets(network.genes, wells, {well.id: 2 for well in wells})
    problems = trials(Table(sets, claim, claim.rates), Terms.stated_by(claim))
    assert (not list(problems)) == stable
