"""What the network is shown: the distinct states, and the steps that a candidate has taken."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ableloop.logic.canalizing import Step
from ableloop.logic.records.observations import Values

CORE = 4
KINDS = 5
"""An action is `KINDS * gene + kind`. A kind is `2 * value + output` for a step, or else CORE."""

MAX_CORE = 8

Actions = tuple[int, ...]


def action_of(step: Step) -> int:
    return KINDS * step.gene + 2 * step.value + step.output


def steps_of(actions: Actions) -> list[Step]:
    return [Step(a // KINDS, *divmod(a % KINDS, 2)) for a in actions if a % KINDS != CORE]


def core_of(actions: Actions) -> tuple[int, ...]:
    return tuple(sorted(a // KINDS for a in actions if a % KINDS == CORE))


class Rows(NamedTuple):
    """`literals[row, value, gene]` is the state; `counts[target, value, row]` are the read-outs."""

    literals: Tensor
    counts: Tensor
    targets: Tensor
    noise: float

    @classmethod
    def of(
        cls,
        before: Values,
        after: Values,
        targets: Sequence[int],
        noise: float,
        device: str = "cpu",
    ) -> "Rows":
        """Equal states are merged and sorted, so the order of the observations cannot matter."""
        as_bytes = np.ascontiguousarray(before).view(np.dtype((np.void, before.shape[1]))).ravel()
        _, first, places = np.unique(as_bytes, return_index=True, return_inverse=True)
        values = np.array([[0], [1]], np.int8)
        read = torch.from_numpy(after[:, None, targets] == values).float()
        counts = torch.zeros(len(first), 2, len(targets)).index_add(0, torch.tensor(places), read)
        return cls(
            torch.from_numpy(before[first, None] == values).float().to(device),
            (counts if noise else counts.clamp(max=1)).permute(2, 1, 0).contiguous().to(device),
            torch.tensor(targets, device=device),
            noise,
        )


class Prefix(NamedTuple):
    """A candidate under way for `rows.targets[owner]`. With `flat`, it may only name a core."""

    owner: int
    flat: bool
    actions: Actions = ()


class Prefixes(NamedTuple):
    """A batch of them, as tensors whose first axis is the prefix."""

    owner: Tensor
    counts: Tensor
    """The read-outs that the steps leave unexplained: shape (prefixes, value, rows)."""
    cell: Tensor
    """The row of the core's table in which each state lies."""
    roles: Tensor
    """For each gene, 0 if it is unused and otherwise 1 more than its kind."""
    stage: Tensor
    """0 at the start, 1 or 2 after an output of 0 or 1, 3 in a core, and 4 in a flat rule."""

    @classmethod
    def of(cls, rows: Rows, prefixes: Sequence[Prefix]) -> "Prefixes":
        device, (size, _, genes) = rows.literals.device, rows.literals.shape
        roles, stage = np.zeros((len(prefixes), genes), np.int64), []
        for at, (_, flat, actions) in enumerate(prefixes):
            for action in actions:
                roles[at, action // KINDS] = 1 + action % KINDS
            kind = actions[-1] % KINDS if actions else -1
            stage.append(4 if flat else 0 if kind < 0 else 3 if kind == CORE else 1 + kind % 2)
        in_core = roles == 1 + CORE
        # A row stays if every step's gene has the other value, and every gene of the core is known.
        sides = np.stack([(roles == 3) | (roles == 4), (roles == 1) | (roles == 2)], axis=1)
        passes = torch.tensor(sides | in_core[:, None], device=device).flatten(1).float()
        used = torch.tensor(roles, device=device)
        stays = passes @ rows.literals.view(size, -1).T == (used > 0).sum(1, keepdim=True)
        bits = torch.tensor(in_core * 2.0 ** (in_core.cumsum(axis=1) - 1), dtype=torch.float32)
        owner = torch.tensor([prefix.owner for prefix in prefixes], device=device)
        return cls(
            owner,
            rows.counts[owner] * stays[:, None],
            (bits.to(device) @ rows.literals[:, 1].T).long(),
            used,
            torch.tensor(stage, device=device),
        )

    def cell_counts(self) -> Tensor:
        """The unexplained read-outs in each row of the core's table: (prefixes, value, cells)."""
        cells = 1 << int((self.roles == 1 + CORE).sum(1).max())
        empty = self.counts.new_zeros(len(self.owner), 2, cells)
        return empty.scatter_add(2, self.cell[:, None].expand_as(self.counts), self.counts)
