"""A whole log, or one certificate with its evidence, as JSON that can be checked alone."""

from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import read_text, write_atomically
from ableloop.logic.records.base import Record
from ableloop.logic.records.claims import Certificate
from ableloop.logic.records.observations import Observation
from ableloop.store.chain import Head, Link, unlinked
from ableloop.store.checker.certificates import Checker
from ableloop.store.checker.sets import Sets
from ableloop.store.checker.terms import Terms
from ableloop.store.events import CertificatesIssued
from ableloop.store.state import State
from ableloop.store.verification import Verification, verify_links


class _Stored(Record):
    position: int
    hash: str
    body: str


class LogDocument(Record):
    format: Literal["ableloop-log"] = "ableloop-log"
    version: Literal[1] = 1
    head: str
    events: list[_Stored]

    @classmethod
    def of(cls, links: list[Link]) -> "LogDocument":
        return cls(head=links[-1].hash, events=[_Stored(**link._asdict()) for link in links])

    def links(self) -> list[Link]:
        return [Link(event.position, event.hash, event.body) for event in self.events]

    def verify(self, noted_head: str | None = None) -> Verification:
        own = verify_links(self.links(), self.head)
        return verify_links(self.links(), noted_head) if own.ok and noted_head else own


class CertificateDocument(Record):
    """`head` is the hash of the issuing event. `checksum` shows edits, but is no signature."""

    format: Literal["ableloop-certificate"] = "ableloop-certificate"
    version: Literal[1] = 1
    head: str
    certificate: Certificate
    genes: tuple[str, ...]
    asked_in: dict[str, int]
    observations: list[Observation]
    terms: Terms | None = None
    drawn: tuple[str, ...] = ()
    """The observations whose states were drawn at random."""
    checksum: str = ""

    @classmethod
    def of(cls, links: list[Link], gene: str) -> "CertificateDocument":
        """The gene's standing certificate, with the observations that stood when it was issued."""
        state = then = State()
        for head, entry in unlinked(Head(), links):
            state.apply(entry.event, entry.at)
            if isinstance(entry.event, CertificatesIssued) and any(
                c.gene == gene for c in entry.event.certificates
            ):
                then, issued_at = state.fork(), head
        if gene not in state.certificates:
            known = (
                "has no certificate" if gene in state.genes else "is not a gene of this campaign"
            )
            raise InputError(f"{gene!r} {known}. See `ableloop status`.")
        recorded = bool(then.used_records() - then.unrequested)
        document = cls(
            head=issued_at.hash,
            certificate=state.certificates[gene],
            genes=then.genes,
            asked_in={name: state.asked_in.get(name, 0) for name in then.observations},
            observations=then.counted(),
            terms=Terms.of(then, then.genes.index(gene), then.declared(), recorded),
            drawn=tuple(sorted(then.drawn())),
        )
        return document.model_copy(update={"checksum": document._digest()})

    def verify(self, noted_head: str | None = None) -> Verification:
        claim, size = self.certificate, len(self.genes)
        terms = self.terms or Terms.stated_by(claim)
        states = (
            s
            for seen in self.observations
            for s in (seen.before, seen.after, seen.held or seen.after)
        )
        if any(len(state) != size or state.strip("01?") for state in states):
            problems = ["An observation is malformed."]
        else:
            checker = Checker(
                Sets(self.genes, self.observations, self.asked_in, self.drawn, terms.reading)
            )
            problems = [
                f"Certificate of {claim.gene}: {p}." for p in checker.as_issued(claim, terms)
            ]
        if self.checksum != self._digest():
            problems.append("The file was altered after it was exported.")
        if noted_head not in (None, self.head):
            problems.append("It was issued by another event than the noted one.")
        return Verification(
            ok=not problems,
            events=0,
            head=self.head,
            certificates=1,
            problems=problems,
            terms=terms.lines(claim),
        )

    def _digest(self) -> str:
        """Defaults are left out, so that a field added later does not change old checksums."""
        text = self.model_dump_json(exclude={"checksum"}, exclude_defaults=True)
        return sha256(text.encode()).hexdigest()


def write_document(path: Path, document: LogDocument | CertificateDocument) -> None:
    if path.suffix.lower() != ".json":
        raise InputError(f"{path}: logs and certificates are JSON. End the name with .json.")
    write_atomically(path, f"{document.model_dump_json(indent=1)}\n".encode())


def read_document(path: Path) -> LogDocument | CertificateDocument:
    either = Annotated[LogDocument | CertificateDocument, Field(discriminator="format")]
    try:
        return TypeAdapter[LogDocument | CertificateDocument](either).validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path} is not an exported log or certificate ({'.'.join(map(str, first['loc']))} "
            f"{first['msg'][:120]}). Make one with `ableloop export --log` or `--certificate`."
        ) from None
