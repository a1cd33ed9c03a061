"""The symbolic baselines PRIDE and GULA, from pylfit, each in a process that can be stopped."""

import multiprocessing
import time

import numpy as np

from benchmarks.models import Case, model
from benchmarks.screens import screen


def within(seconds: float, job, *arguments):
    """The job's result, or None if it runs out of time."""
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(job, arguments).get(seconds)
        except multiprocessing.TimeoutError:
            return None


def learn(case: Case, rows: int, algorithm: str) -> tuple[list, float]:
    """pylfit's rules, and the seconds that it took."""
    from pylfit.models import DMVLP
    from pylfit.preprocessing import discrete_state_transitions_dataset_from_array

    before, after = (part.astype(int).astype(str).tolist() for part in screen(case, rows))
    genes = range(len(before[0]))
    data = discrete_state_transitions_dataset_from_array(
        list(zip(before, after, strict=True)),
        feature_domains=[(f"x{gene}", ["0", "1"]) for gene in genes],
        target_domains=[(f"y{gene}", ["0", "1"]) for gene in genes],
    )
    program, started = DMVLP(features=data.features, targets=data.targets), time.perf_counter()
    program.compile(algorithm=algorithm)
    program.fit(dataset=data)
    return program.rules, time.perf_counter() - started


def exact_share(case: Case, rows: int, algorithm: str) -> float:
    """As in the paper, a gene is exact if in every state its rules give the true value alone."""
    network = model(case[0])
    genes = len(network.genes)
    states = np.arange(2**genes)[:, None] >> np.arange(genes) & 1
    predicted = np.zeros((2, *states.shape), bool)
    for rule in learn(case, rows, algorithm)[0]:
        places = [atom.state_position for atom in rule.body.values()]
        holds = (states[:, places] == [int(atom.value) for atom in rule.body.values()]).all(axis=1)
        predicted[int(rule.head.value), :, rule.head.state_position] |= holds
    truth = network.step(states) == 1
    return float(((predicted[1] == truth) & (predicted[0] != truth)).all(axis=0).mean())
