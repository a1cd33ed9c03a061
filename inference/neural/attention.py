"""The layers of the network. None has a parameter that belongs to a particular row or gene."""

import torch
from torch import Tensor, nn


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class SetAttention(nn.Module):
    """The induced set attention block of Lee et al. (2019): its cost is linear in the set's size.

    A few learned points attend to the set, and then each member attends to those points.
    """

    def __init__(self, size: int, points: int = 4) -> None:
        super().__init__()
        self.norm, self.points = nn.LayerNorm(size), nn.Linear(size, points)
        self.mix = perceptron(points * size, 2 * size, 2 * points * size)
        self.feed = nn.Sequential(nn.LayerNorm(size), perceptron(size, 2 * size, size))

    def forward(self, members: Tensor) -> Tensor:
        normed = self.norm(members)
        summaries = self.points(normed).mT.softmax(-1) @ normed
        keys, values = self.mix(summaries.flatten(1)).view(*summaries.shape[:2], -1).chunk(2, -1)
        weights = (keys @ normed.mT / members.shape[-1] ** 0.5).softmax(1)
        members = members + weights.mT @ values
        return torch.add(members, self.feed(members))


class RowAttention(nn.Module):
    """Each gene attends to the rows in which it is off, and to those in which it is on.

    The weights are gates, not a softmax, and are summed: whether a literal has one exception or
    none decides a rule, and a mean over hundreds of rows would hide that.
    """

    def __init__(self, heads: int, size: int) -> None:
        super().__init__()
        self.read = perceptron(10 * heads, size, size)

    def forward(self, weights: Tensor, literals: Tensor) -> Tensor:
        """`weights` has shape (batch, heads, read-out, rows). Returns (batch, genes, size)."""
        mass = torch.unflatten(weights @ literals.flatten(1), -1, (2, -1))
        by_output, by_value = mass.sum(3, keepdim=True), mass.sum(2, keepdim=True)
        shares = mass / (by_output + 1)
        expected = by_output * by_value / (by_output.sum(2, keepdim=True) + 1e-3)
        gain = (mass * ((mass + 0.01) / (expected + 0.01)).log()).sum((2, 3))
        score = (mass - expected)[:, :, 1, 1] * (expected + 0.25).reciprocal().sum((2, 3)).sqrt()
        features = [squashed(mass).flatten(1, 3), shares.flatten(1, 3), gain.asinh(), score.asinh()]
        return torch.as_tensor(self.read(torch.cat(features, 1).mT))


def squashed(counts: Tensor) -> Tensor:
    """Counts on a scale that tells 0 from 1, and that more rows than in training cannot leave."""
    return counts.clamp(max=500).log1p() / 2
