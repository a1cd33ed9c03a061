import anndata
import numpy as np
import pytest
from scipy.sparse import csr_matrix

from ableloop.agent import Campaign
from ableloop.logic import InputError, read_screen
from tests.helpers import cli, cli_json

# A activates B and represses C. D is never expressed differently.
LEVELS = {
    "control": [9, 9, 0.2, 5],
    "A": [0.2, 0.2, 9, 5],
    "B": [9, 0.2, 0.2, 5],
    "A+C": [0.2, 0.2, 0.2, 5],
    "Other": [9, 9, 0.2, 5],
}


@pytest.fixture(params=[np.asarray, csr_matrix])
def screen(tmp_path, request):
    labels = list(LEVELS) * 40
    counts = (
        np.random.default_rng(0).poisson([LEVELS[label] for label in labels]).astype(np.float32)
    )
    data = anndata.AnnData(request.param(counts))
    data.var_names, data.obs["perturbation"] = list("ABCD"), labels
    data.write_h5ad(tmp_path / "screen.h5ad")
    return tmp_path / "screen.h5ad"


def test_groups_become_endpoints_against_their_controls(screen, tmp_path):
    with Campaign.create(tmp_path / "c", list("ABCD")) as campaign:
        assert "Other (40 cells): skipped" in cli("tell", campaign.path, screen).stdout
        seen = {
            x.held: (x.kind, x.before, x.after)
            for x in campaign.journal.current().observations.values()
        }
        assert seen["0???"] == ("endpoint", "110?", "001?")
        assert seen["0?0?"] == ("endpoint", "110?", "000?")
        assert seen[""] == ("endpoint", "110?", "110?")
        assert all(gene.rule is None for gene in campaign.status().genes.values())
        assert {row.action for row in campaign.tell(read_screen(screen, campaign.genes)).rows} == {
            "skipped"
        }


def test_only_declared_steps_give_rules(screen):
    assert "no steps" in cli("fit", screen, ok=False).stderr
    genes = cli_json("fit", screen, "--steps")["genes"]
    assert (genes["B"]["rule"], genes["C"]["rule"]) == ("A", "!A")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"column": "guide"}, "perturbation"),
        ({"control": "NT"}, "controls' label"),
        ({"genes": ["Z"]}, "'Z'"),
    ],
)
def test_a_mismatch_is_explained(screen, options, complaint):
    with pytest.raises(InputError, match=complaint):
        read_screen(screen, **options)
