"""How kernels are compiled, and the primitives that they share.

numba does not notice when a function in another file changes. After editing this file, delete the
`__pycache__` folders (`make clean`).
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Counts = NDArray[np.int64]
Floats = NDArray[np.float64]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "nsz"}}


class _CompilationLog(event.Listener):  # type: ignore[misc]
    """numba announces a compilation only when its cache has missed."""

    def on_start(self, compilation: Any) -> None:
        logging.getLogger("ableloop.kernels").debug("Compiling %s", compilation.data["dispatcher"])

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilationLog())


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, and keep the result on disk where that is possible."""
    try:
        return cast(_Function, numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package nor the home folder is writable
        return cast(_Function, numba.njit(**_OPTIONS)(function))


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call. It needs no wrappers, which halves the wait."""
    compiler = numba.extending.register_jitable(no_cfunc_wrapper=True, **_OPTIONS)
    return cast(_Function, compiler(function))


def bare(function: _Function) -> _Function:
    """A helper that allocates nothing. Its tuples of arrays are neither counted nor copied."""
    compiler = numba.extending.register_jitable(
        no_cfunc_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS
    )
    return cast(_Function, compiler(function))


@helper
def popcount(word: np.uint64) -> int:
    """The number of ones. LLVM turns this idiom into the hardware instruction."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@helper
def count_literals(
    literals: Words, complete: bool, rows: Words, units: Counts, counts: Counts
) -> int:
    """Sum the units of the `rows` in which each literal holds, and return those of all rows.

    `rows` has one run of words for each of the `units`. In `complete` data a gene that is not off
    is on, which saves half of the work.
    """
    words, genes = len(literals), literals.shape[1] // 2
    counted = genes if complete else 2 * genes
    for literal in range(counted):
        counts[literal] = 0
    total = 0
    for run in range(len(units)):
        unit = units[run]
        for w in range(words):
            word = rows[run * words + w]
            if word:
                total += popcount(word) * unit
                if unit == 1:  # a loop of its own, since vectors multiply slowly
                    for literal in range(counted):
                        counts[literal] += popcount(literals[w, literal] & word)
                else:
                    for literal in range(counted):
                        counts[literal] += popcount(literals[w, literal] & word) * unit
    if complete:
        on = counts[genes:]
        for gene in range(genes):
            on[gene] = total - counts[gene]
    return total


@helper
def entropy(zeros: int, ones: int, xlogx: Floats) -> float:
    """The bits needed to write down this many zeros and ones."""
    return float(xlogx[np.uint64(zeros + ones)] - xlogx[np.uint64(zeros)] - xlogx[np.uint64(ones)])


@helper
def mix(value: int) -> int:
    """A 62-bit hash (the SplitMix64 finaliser), so that a sum of hashes identifies a set."""
    z = np.uint64(value + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z >> np.uint64(2))  # type: ignore[return-value]


@helper
def offer(
    scores: Floats, entries: Counts, score: float, key: int, parent: int, choice: int
) -> None:
    """Insert (key, parent, choice) into a sorted shortlist, keeping one entry for each key."""
    slot = len(scores) - 1
    for i in range(len(scores)):
        if scores[i] == np.inf or entries[i, 0] == key:
            slot = i
            break
    if score >= scores[slot]:
        return
    while slot and scores[slot - 1] > score:
        scores[slot] = scores[slot - 1]
        for field in range(3):
            entries[slot, field] = entries[slot - 1, field]
        slot -= 1
    scores[slot] = score
    entries[slot, 0], entries[slot, 1], entries[slot, 2] = key, parent, choice
