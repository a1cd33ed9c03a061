"""Prior knowledge, from a SIF file, a table or a mapping."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ableloop.logic.errors import InputError
from ableloop.logic.expression import unquoted
from ableloop.logic.formats.prior_columns import answer_of, sign_of
from ableloop.logic.formats.prior_lines import Line, PriorFile
from ableloop.logic.genes import GeneFinder
from ableloop.logic.parsing import parse_expression
from ableloop.logic.records.knowledge import Knowledge, for_high_bits, known_rule
from ableloop.logic.records.report import some

Prior = Mapping[str, Knowledge | Mapping[str, Any]] | str | PathLike[str]

logger = logging.getLogger("ableloop")


def checked_prior(prior: object, genes: Sequence[str]) -> dict[str, Knowledge]:
    """From a file's path, or from a mapping of genes to the fields of `Knowledge`."""
    if isinstance(prior, str | PathLike):
        return read_prior(prior, genes)
    if not prior:
        return {}
    try:
        checked = TypeAdapter(dict[str, Knowledge]).validate_python(prior)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"prior, at {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    find = GeneFinder(genes)
    for name, known in checked.items():
        for gene in {name, *known.regulators, *known.required} - {"*"}:
            find(gene)
        if known.rule is not None:
            known_rule(known.rule, find)
        for problem in known.contradictions(find):  # no error: a campaign's log may hold these
            logger.warning(
                "The prior of %s contradicts itself: %s. The rule is used.", name, problem
            )
    return for_high_bits({genes[find(name)]: known for name, known in checked.items()}, genes)


def read_prior(path: str | PathLike[str], genes: Sequence[str]) -> dict[str, Knowledge]:
    """A gene that is never a target may have any regulators. What is not used is logged."""
    return prior_in(PriorFile(Path(path), set(genes)), genes)


def prior_in(file: PriorFile, genes: Sequence[str]) -> dict[str, Knowledge]:
    path, reader = file.path, _Reader(genes)
    for line in file.lines:
        try:
            reader.add(line)
        except InputError as error:
            raise InputError(f"{path}, line {line.number}: {error}") from None
    if not reader.entries:
        about = f" for these genes, only for {some([*reader.strangers])}" * bool(reader.strangers)
        raise InputError(
            f"{path} names no regulator and no rule{about}. Check the file, or leave it out."
        )
    prior = reader.knowledge()
    for gene, known in prior.items():
        for problem in known.contradictions(reader.find):
            raise InputError(f"{path} contradicts itself on {gene}: {problem}. Mend one of them.")
    unused = (f"these {what} were not used: {some(which)}." for what, which in file.unused.items())
    for note in (*unused, *reader.notes()):
        logger.warning("%s: %s", path, note)
    return for_high_bits(prior, genes)


def prior_genes(file: PriorFile) -> list[str]:
    """Every gene that a prior names, in its order."""
    names: dict[str, None] = {}

    def note(token: str) -> int:
        names[unquoted(token)] = None
        return 0

    for line in file.lines:
        names |= dict.fromkeys([line.source, line.target])
        with suppress(InputError):  # `prior_in` reports it, with the line
            parse_expression(line.rule, note)
    return [name for name in names if name not in ("", "*")]


class _Reader:
    """Gathers what the lines say of these genes.

    A regulator outside them may pass on the effect of any gene, so its target is left open. So is
    a gene that some target may be a misspelling of.
    """

    def __init__(self, genes: Sequence[str]) -> None:
        self._genes, self.find = genes, GeneFinder(genes)
        self._folded = {gene.casefold() for gene in genes}
        self._spellings = {key: gene for gene in genes for key in _near_spellings(gene)}
        self.entries: dict[str, dict[str, Any]] = {}
        self.strangers: dict[str, str | None] = {}
        """Each name that is no gene, with the gene that it may have meant."""
        self._opened: dict[str | None, None] = {}
        self._outside = {"edge": 0, "rule": 0}

    def add(self, line: Line) -> None:
        target = self._gene(line.target)
        if line.rule:
            self._add_rule(target, line.rule)
        if line.source or line.sign or answer_of(line.required, "required") or not line.rule:
            self._add_edge(target, line)

    def knowledge(self) -> dict[str, Knowledge]:
        for gene in self._left_open():
            self.entries[gene]["regulators"]["*"] = "?"
        return {gene: Knowledge(**entry) for gene, entry in self.entries.items()}

    def notes(self) -> Iterator[str]:
        lacking = some([*self.strangers])
        for kind, count in self._outside.items():
            if count:
                lie = f"{kind} lies" if count == 1 else f"{kind}s lie"
                yield f"{count:,} {lie} outside the campaign, which lacks {lacking}."
        if typos := [f"{gene} for {name}" for name, gene in self.strangers.items() if gene]:
            yield f"did you mean {some(typos)}?"
        if opened := self._left_open():
            yield f"{some(opened)} may have lost regulators that way, so any gene may be one."

    def _left_open(self) -> list[str]:
        return [g for g, entry in self.entries.items() if g in self._opened and "rule" not in entry]

    def _gene(self, name: str) -> str | None:
        if not name:
            raise InputError("a gene's name is missing. Give both a source and a target.")
        if name == "*" or name.casefold() in self._folded:
            return self._genes[self.find(name)]
        if name not in self.strangers:
            alike = (self._spellings.get(key) for key in _near_spellings(name))
            meant = (gene for gene in alike if gene and not _are_kin(gene, name))
            self.strangers[name] = next(meant, None)
        return None

    def _entry(self, gene: str) -> dict[str, Any]:
        return self.entries.setdefault(gene, {"regulators": {}, "required": ()})

    def _add_rule(self, target: str | None, rule: str) -> None:
        if target is None:
            self._outside["rule"] += 1
        elif known_rule(self._entry(target).setdefault("rule", rule), self.find) != known_rule(
            rule, self.find
        ):
            raise InputError(f"{target} already has another rule. Keep one.")

    def _add_edge(self, target: str | None, line: Line) -> None:
        sign, required = sign_of(line.sign), answer_of(line.required, "required")
        if sign is None:
            raise InputError(
                f"the sign is {line.sign!r}. Use +, - or a blank (in SIF: 1, -1 or 0)."
            )
        if line.source == "*" and required:
            raise InputError("* stands for any gene, so it cannot be required.")
        source = "*" if line.source == "*" else self._gene(line.source)
        if source is None or target is None:
            self._outside["edge"] += 1
            self._opened[target or self.strangers[line.target]] = None
            return
        entry = self._entry(target)
        entry["regulators"][source] = sign if entry["regulators"].get(source, sign) == sign else "?"
        if required and source not in entry["required"]:
            entry["required"] += (source,)


def _near_spellings(name: str) -> list[str]:
    """Two names share one of these if they differ by punctuation and about one letter."""
    plain = re.sub(r"[\W_]", "", name.casefold())[:40]
    shorter = (plain[:at] + plain[at + 1 :] for at in range(len(plain)))
    return [plain, *(key for key in shorter if len(key) > 1)]


def _are_kin(one: str, other: str) -> bool:
    """Such as STAT1 and STAT3, which are different genes and no slip."""
    numbered = (re.sub(r"\d+", "0", name.casefold()) for name in (one, other))
    return len(set(numbered)) == 1
