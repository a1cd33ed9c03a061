"""Training the neural proposer to a file, with a saved state from which it resumes."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from statistics import mean

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.formats.files import write_atomically

STEPS = 12_000
_SAVE_EVERY = 100


def train(
    out: str | PathLike[str],
    *,
    seed: int = 0,
    steps: int = STEPS,
    threads: int = 1,
    progress: Callable[[int, float], None] | None = None,
) -> None:
    """Write a checkpoint. If it is interrupted, the same call carries on from `OUT.resume`.

    `progress` is given the steps done and the recent loss. The result depends on the number of
    threads, by rounding; on a CPU a second one gains little, since the tensors are small.
    """
    out, recipe = Path(out), {"seed": str(seed), "steps": str(steps)}
    partial = out.with_name(f"{out.name}.resume")
    if out.suffix != ".safetensors" or not out.parent.is_dir() or out.exists():
        raise InputError(f"{out}: name a new .safetensors file in a folder that exists.")
    if steps < 1 or seed < 0 or threads < 1:
        raise InputError("Give at least one step and one thread, and a seed that is not negative.")
    with needs_extra("neural"):
        import torch

        from ableloop.inference.neural import checkpoints
        from ableloop.inference.neural.training import Training
    torch.set_num_threads(threads)
    training = Training(seed, steps)
    if partial.exists():
        tensors, saved = checkpoints.read(str(partial))
        if recipe.items() - saved.items():
            raise InputError(
                f"{partial} is from a run with seed {saved.get('seed')} and {saved.get('steps')} "
                "steps. Give those to resume it, or choose another name."
            )
        training.resume(tensors, int(saved["done"]))
    while training.done < steps:
        loss = mean(training.step() for _ in range(min(_SAVE_EVERY, steps - training.done)))
        tensors = training.network.state_dict() | training.moments()
        write_atomically(
            partial, checkpoints.packed(tensors, recipe | {"done": str(training.done)})
        )
        if progress:
            progress(training.done, loss)
    write_atomically(out, checkpoints.packed(training.network.state_dict(), recipe))
    partial.unlink()
