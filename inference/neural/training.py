"""The training recipe. A step depends only on the seed and its number, so a run can resume."""

from math import cos, pi

import numpy as np
import torch
from torch import Tensor

from ableloop.inference.neural.lessons import lesson
from ableloop.inference.neural.network import RuleNetwork

_DATASETS = 4
_PEAK_RATE, _WARM_UP = 2e-3, 200
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Training:
    def __init__(self, seed: int, steps: int) -> None:
        self.seed, self.steps, self.done = seed, steps, 0
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = RuleNetwork().to(self.device)
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), betas=(0.9, 0.98), fused=True
        )

    def step(self) -> float:
        """Returns the mean loss of a rule, in nats."""
        rng, total, rules = np.random.default_rng([self.seed, self.done]), 0.0, 0
        for parameter in self.network.parameters():
            parameter.grad = torch.zeros_like(parameter)
        for _ in range(_DATASETS):
            loss, count = lesson(self.network, rng, self.device)
            torch.autograd.backward(loss)
            total, rules = total + loss.item(), rules + count
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        decay = (1 + cos(pi * self.done / self.steps)) / 2
        self.done += 1
        self._optimiser.param_groups[0]["lr"] = _PEAK_RATE * min(self.done / _WARM_UP, decay)
        self._optimiser.step()
        return total / rules

    def moments(self) -> dict[str, Tensor]:
        """The optimiser's state, which resuming needs and proposing does not."""
        state = self._optimiser.state_dict()["state"]
        return {f"adam.{at}.{name}": state[at][name] for at in state for name in _MOMENTS}

    def resume(self, tensors: dict[str, Tensor], done: int) -> None:
        self.network.load_state_dict({name: tensors[name] for name in self.network.state_dict()})
        saved = self._optimiser.state_dict()
        for at in saved["param_groups"][0]["params"]:
            saved["state"][at] = {name: tensors[f"adam.{at}.{name}"] for name in _MOMENTS}
        self._optimiser.load_state_dict(saved)
        self.done = done
