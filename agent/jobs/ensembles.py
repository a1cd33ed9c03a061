"""Running independent ensemble searches, on the local cores or a cluster, and keeping the finds."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, suppress
from hashlib import sha256
from itertools import count, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ableloop.agent.jobs.ensemble_scoring import ensemble_scorecard
from ableloop.inference.ensemble.agreement import searches_agree
from ableloop.inference.ensemble.compiled import Compiled
from ableloop.inference.ensemble.searches import Found, Outcome, search
from ableloop.inference.ensemble.settings import Search
from ableloop.inference.ensemble.summary import Ensemble, Tally
from ableloop.inference.executors import Workers, workers_of
from ableloop.logic.clauses.problem import Problem
from ableloop.logic.errors import InputError
from ableloop.logic.formats.files import write_atomically
from ableloop.logic.formats.models.bnet import format_bnet
from ableloop.logic.records.ensemble_report import CLAIM
from ableloop.logic.validation import validated

if TYPE_CHECKING:
    from ableloop.store.models import ModelStore

SEARCHES = 32
_WRITTEN = 10
_SCORING_SHARE = 16
"""Each of the scorecard's five folds gets one part in this many of the searches, or of the time."""


def ensemble(
    problem: Problem,
    *,
    searches: int | None = None,
    seconds: float | None = None,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, float], None] | None = None,
    **settings: Any,
) -> Ensemble:
    """Search until `searches` are done or `seconds` are up. Ctrl-C returns what there is so far.

    Given neither, it stops once the searches agree, or after 32.
    `settings` are the fields of `Search`. `out` is a folder in which each search's models are
    stored as it ends, and from which the same call resumes. `progress` is given the number of
    searches done and the best similarity.
    """
    chosen = validated(Search, {**problem.settings, **settings}, "search settings")
    if (searches is not None and searches < 1) or (seconds is not None and not 0 < seconds < 1e9):
        raise InputError("Give at least one search, and a time above 0.")
    compiled, tally, best = Compiled(problem), Tally(), 0.0
    scorecard = None
    search(compiled.task, chosen.model_copy(update={"iterations": 1}), 0)  # compile off the clock
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        pool = stack.enter_context(workers_of(workers, cluster))
        store = out and stack.enter_context(closing(_resumed(Path(out), compiled, chosen, tally)))
        wanted = islice(count(), searches or (None if seconds else SEARCHES))
        numbers = (number for number in wanted if number not in tally.iterations)
        outcomes = _outcomes(pool, compiled, chosen, numbers, seconds)
        for outcome in outcomes if searches or seconds else _to_agree(outcomes, compiled, tally):
            if store:
                store.add(*outcome)
            tally.add(outcome)
            best = max(
                [best, *(compiled.task.similarity(f.pruned_cost) for f in outcome.found[:1])]
            )
            if progress:
                progress(len(tally.iterations), best)
        each = max(1, min(len(tally.iterations), SEARCHES) // _SCORING_SHARE)
        limit = seconds and seconds / _SCORING_SHARE / each
        scorecard = ensemble_scorecard(problem, chosen, pool.executor, each, limit)
    if not tally.iterations:
        raise KeyboardInterrupt
    found = Ensemble(compiled, tally, chosen.threshold, scorecard)
    if out:
        _write(found, Path(out))
    return found


def _outcomes(
    pool: Workers,
    compiled: Compiled,
    settings: Search,
    numbers: Iterator[int],
    seconds: float | None,
) -> Iterator[Outcome]:
    """One search for each worker at a time, so that none waits in a queue past the deadline."""
    started, running, left = time.monotonic(), set[Future[Outcome]](), seconds
    while True:
        for number in islice(numbers, pool.size - len(running) if left is None or left > 0 else 0):
            running.add(pool.executor.submit(search, compiled.task, settings, number, left))
        if not running:
            return
        done, running = wait(running, return_when=FIRST_COMPLETED)
        yield from (future.result() for future in done)
        left = seconds and seconds - (time.monotonic() - started)


def _to_agree(outcomes: Iterator[Outcome], compiled: Compiled, tally: Tally) -> Iterator[Outcome]:
    """Outcomes for the tally, until it agrees. They come in the order of their numbers, so that
    where it stops does not depend on the workers.
    """
    early: dict[int, Outcome] = {}
    for number in (number for number in range(SEARCHES) if number not in tally.iterations):
        if searches_agree(compiled, tally):
            return
        while number not in early:
            outcome = next(outcomes)
            early[outcome.number] = outcome
        yield early.pop(number)


def _resumed(folder: Path, compiled: Compiled, settings: Search, tally: Tally) -> "ModelStore":
    from ableloop.store.models import ModelStore  # the database library is slow to load

    task, path = compiled.task, folder / "models.db"
    texts = compiled.texts(tuple(range(len(compiled.clauses))))
    digest = sha256(repr((texts, settings)).encode())
    for field in (field for part in task for field in part):
        digest.update(field.tobytes() if hasattr(field, "tobytes") else repr(field).encode())
    folder.mkdir(parents=True, exist_ok=True)
    if not path.exists() and any(
        any(folder.glob(name)) for name in ("model-*.bnet", "cluster-*.bnet", "report.json")
    ):
        raise InputError(f"{folder} has files that the results would replace. Choose another.")
    store = ModelStore(path, digest.hexdigest(), task.cost_at(0), texts)
    for number, iterations, best in store.searches():
        tally.add(Outcome(number, iterations, [Found(*found) for found in best]))
    for found in store.models():
        tally.count(Found(*found))
    return store


def _write(found: Ensemble, folder: Path) -> None:
    compiled, files = found.compiled, {"report.json": found.report.model_dump_json(indent=2) + "\n"}
    best, central = list(dict.fromkeys(found.members))[:_WRITTEN], [m for _, m in found.clusters]
    for kind, models in ("model", best), ("cluster", central):
        for number, model in enumerate(models, 1):
            similarity = compiled.task.similarity(compiled.cost(model))
            rules = format_bnet(compiled.problem.tissue.nodes, found.expressions(model))
            files[f"{kind}-{number}.bnet"] = f"{rules}# Similarity {similarity:.6g}. {CLAIM}\n"
        for number in range(len(models), _WRITTEN):  # left by an earlier, shorter run
            (folder / f"{kind}-{number + 1}.bnet").unlink(missing_ok=True)
    for name, text in files.items():
        write_atomically(folder / name, text.encode())
