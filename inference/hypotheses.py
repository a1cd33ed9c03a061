"""Rules that were published or believed beforehand, and how they have fared."""

from ableloop.inference.certifier import objections
from ableloop.inference.evidence.weighted import Evidence
from ableloop.logic.records.claims import Finding, Hypothesis
from ableloop.logic.rule import Rule


def verdict(evidence: Evidence, gene: int, finding: Finding) -> Hypothesis | None:
    """A hypothesis is refuted once results go against it and another rule, or none, is preferred.

    It holds once the gene has been seen both off and on as it says.
    """
    if (rule := evidence.hypotheses.get(gene)) is None:
        return None
    if finding.rule != rule:
        return "refuted" if objections(evidence, gene, rule) else "untested"
    agrees = evidence.votes(gene, rule) > 0
    values = set(evidence.observations.after[agrees, gene].tolist())
    trivial = evidence.at_rest and rule == Rule((gene,), 0b10)
    return "holds" if len(values) > bool(rule.width) and not trivial else "untested"
