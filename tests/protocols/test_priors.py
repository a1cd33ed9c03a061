import pytest

from ableloop.agent import simulated
from ableloop.inference import fit
from ableloop.logic import InputError, compare, random_network
from ableloop.logic.formats.priors import read_prior
from ableloop.logic.records.knowledge import Knowledge

GENES = ["A", "B", "C", "NF kB"]


def run(folder, network, **settings):
    with simulated(folder, network, **settings) as campaign:
        report = campaign.run()
        assert campaign.verify().problems == []
        assert (report.stop_reason, compare(report, network).inexact) == ("all certified", [])
        return report, campaign.certificates()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.sif", "A 1 C\r\rB  -1 C\n# note\nB\t0\tNF kB\nA\n"),
        ("p.sif", "A 1 and1\nB -1 and1\nand1 1 C\nB\t?\tNF kB"),
        ("p.csv", "Prior\nSource;Target;Sign\nA;C;+\n;;\nb;c;-1,0\nB;NF kB;\n"),
    ],
)
def test_sif_and_csv_say_the_same(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    assert read_prior(tmp_path / name, GENES) == {
        "C": Knowledge(regulators={"A": "+", "B": "-"}),
        "NF kB": Knowledge(regulators={"B": "?"}),
    }


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("A,B,up,", "sign is 'up'"),
        (",B,,A &", "rule ends"),
        (",B,,", "name is missing"),
    ],
)
def test_a_bad_prior_gives_its_line(tmp_path, line, complaint):
    (tmp_path / "p.csv").write_text(f"source,target,sign,rule\nA,B,+,\n{line}\n")
    with pytest.raises(InputError, match=f"line 3: .*{complaint}"):
        read_prior(tmp_path / "p.csv", GENES)


def test_the_published_priors_load(shared):
    text = (path := shared / "stem_cells" / "prior.csv").read_text()
    genes = sorted({name for line in text.split()[1:] for name in line.split(",")[:2]})
    assert sum(len(known.required) for known in read_prior(path, genes).values()) == 13


def test_priors_cut_experiments_and_stand_on_the_certificates(tmp_path):
    network = random_network(25, seed=1)
    pairs = list(zip(network.genes, network.expressions, strict=True))
    edges = [f"G{r} 0 {gene}" for gene, rule in pairs for r in {*rule.genes, 0, 1}]
    (tmp_path / "p.sif").write_text("\n".join(edges))
    plain, _ = run(tmp_path / "plain", network)
    allowed, certificates = run(tmp_path / "allowed", network, prior=tmp_path / "p.sif")
    assert "the regulators are among" in certificates["G5"].assumptions[-1]
    assert {"G0", "G1"} <= set(certificates["G5"].candidates)
    rules = {gene: {"rule": rule.text(network.genes)} for gene, rule in pairs}
    known, certificates = run(tmp_path / "known", network, prior=rules)
    assert "the rule is" in certificates["G5"].assumptions[-1]
    assert certificates["G5"].candidates is None, "a known rule is a hypothesis, audited in full"
    assert allowed.observations < 0.7 * plain.observations
    assert known.observations < plain.observations


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize(
    ("knowledge", "complaint"),
    [
        ({"regulators": {"A": "+"}}, "D is a regulator"),
        ({"regulators": {"A": "+", "D": "+"}}, "D inhibits it"),
        ({"required": ["F"]}, "F shows no effect"),
        ({"rule": "A | !D"}, "the rule is not A | !D"),
    ],
)
def test_a_wrong_prior_is_reported_and_not_assumed(tmp_path, small, knowledge, complaint, noise):
    report, certificates = run(tmp_path, small, prior={"B": knowledge}, noise=noise)
    assert report.genes["B"].note == f"Against the prior: {complaint}."
    assert certificates["B"].candidates is None
    assert not any("Prior" in assumption for assumption in certificates["B"].assumptions)


def test_a_prior_decides_between_rivals_in_a_fit():
    before, after = [[0, 0, 0], [1, 1, 0]], [[0, 0, 0], [0, 0, 1]]
    for regulator in "AB":
        prior = {"C": {"regulators": {regulator: "+"}}}
        assert fit(before, after, list("ABC"), prior=prior).genes["C"].rule == regulator
