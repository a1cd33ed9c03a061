"""A set-attention encoder, a pointer decoder and a truth-table head."""

from math import log
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ableloop.inference.neural.attention import RowAttention, SetAttention, perceptron, squashed
from ableloop.inference.neural.rows import CORE, KINDS, MAX_CORE, Prefixes, Rows

_GENE, _ROW, _CELL, _GATES = 64, 16, 32, 2
_BARRED = -1e4


class Encoding(NamedTuple):
    """For each target, a vector for every row and for every gene."""

    rows: Tensor
    genes: Tensor


class Encoder(nn.Module):
    """Genes read the rows, rows read the likeliest genes and each other, and genes read again."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = RowAttention(1, _GENE), RowAttention(_GATES, _GENE)
        self.setting = nn.Linear(4, _GENE)
        self.pointers = nn.Linear(_GENE, 8)
        self.row = nn.Linear(7, _ROW)
        self.among_rows, self.among_genes = SetAttention(_ROW), SetAttention(_GENE)
        self.gates = nn.Linear(_ROW, _GATES)

    def forward(self, rows: Rows) -> Encoding:
        literals, counts, targets, noise = rows
        size = literals.shape[2]
        setting = literals.new_tensor([0, float(noise > 0), 10 * noise, log(min(size, 100)) / 3])
        setting = setting.repeat(len(targets), size, 1)
        setting[torch.arange(len(targets)), targets, 0] = 1  # the gene itself
        genes = self.first(counts[:, None], literals) + self.setting(setting)
        pointed = self.pointers(genes).view(len(targets), 2 * size, 4).mT.softmax(-1)
        held = pointed @ literals.mT.flatten(1).T
        density = literals[:, 1].mean(1).expand(len(targets), 1, -1)
        encoded = self.among_rows(self.row(torch.cat([held, squashed(counts), density], 1).mT))
        weights = self.gates(encoded).mT.sigmoid()[:, :, None] * counts[:, None]
        return Encoding(encoded, self.among_genes(genes + self.second(weights, literals)))


class Decoder(nn.Module):
    """Points at the next regulator, attending only to the rows that are still unexplained."""

    def __init__(self) -> None:
        super().__init__()
        self.role, self.stage = nn.Embedding(1 + KINDS, _GENE), nn.Embedding(5, _GENE)
        self.context = perceptron(_GENE + 5, _GENE, _GENE)
        self.queries = nn.Linear(_GENE, _GATES * _ROW)
        self.attend = RowAttention(2 + _GATES, _GENE)
        self.among_genes = nn.Sequential(SetAttention(_GENE), SetAttention(_GENE))
        self.point = nn.Linear(_GENE, KINDS)
        self.stop = perceptron(2 * _GENE, _GENE, 1)

    def forward(self, rows: Rows, encoding: Encoding, batch: Prefixes) -> tuple[Tensor, Tensor]:
        """The log chance of each action and, last, of stopping; and the genes' vectors."""
        genes, used = encoding.genes[batch.owner] + self.role(batch.roles), batch.roles > 0
        cells = batch.cell_counts()
        others = (cells.flip(1) / (cells.sum(1, keepdim=True) + 1e-6)).gather(
            2, batch.cell[:, None].expand_as(batch.counts)
        )
        surprises = batch.counts * others  # the read-outs that the core so far does not predict
        depth = used.sum(1, keepdim=True)
        totals = torch.cat([batch.counts.sum(2), 4 * surprises.sum(2), depth], 1)
        taken = (genes * used[..., None]).sum(1) / (1 + depth)
        context = self.context(torch.cat([taken + self.stage(batch.stage), squashed(totals)], 1))
        gates = self.queries(context).view(-1, _GATES, _ROW) @ encoding.rows[batch.owner].mT / 4
        gated = gates.sigmoid()[:, :, None] * batch.counts[:, None]
        weights = torch.cat([batch.counts[:, None], 2 * surprises[:, None], gated], 1)
        genes = self.among_genes(genes + self.attend(weights, rows.literals) + context[:, None])
        barred = used[..., None].repeat(1, 1, KINDS)
        barred[batch.stage >= 3, :, :CORE] = True
        barred[(batch.roles == 1 + CORE).sum(1) >= MAX_CORE] = True
        actions = self.point(genes).masked_fill(barred, _BARRED).flatten(1)
        stop = self.stop(torch.cat([context, genes.amax(1)], 1))
        return torch.cat([actions, stop], 1).log_softmax(1), genes


class TableHead(nn.Module):
    """Emits every row of a core's table, from its read-outs and those of its neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.sign = nn.Linear(_GENE, _CELL)
        self.edge = perceptron(_CELL + 6, _CELL, _CELL)
        self.output = perceptron(2 * _CELL, _CELL, 1)

    def forward(self, batch: Prefixes, genes: Tensor, noise: float) -> Tensor:
        """Logits of shape (prefixes, cells), for prefixes whose cores have one width."""
        core = self.sign(genes[batch.roles == 1 + CORE]).view(len(genes), 1, -1, _CELL)
        cells = squashed(batch.cell_counts()).mT
        cells = torch.cat([cells, torch.full_like(cells[..., :1], 10 * noise)], -1)
        numbers = torch.arange(cells.shape[1], device=genes.device)[:, None]
        bits = 1 << torch.arange(core.shape[2], device=genes.device)
        neighbours, signs = cells[:, numbers ^ bits], torch.where(numbers & bits > 0, 1.0, -1.0)
        own = cells[:, :, None].expand_as(neighbours)
        edges = self.edge(torch.cat([core * signs[..., None], own, neighbours], -1))
        return torch.squeeze(self.output(torch.cat([edges.mean(2), edges.amax(2)], -1)), -1)


class RuleNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder, self.head = Encoder(), Decoder(), TableHead()

    def tables(self, batch: Prefixes, genes: Tensor, ends: list[int], noise: float) -> list[Tensor]:
        """The logits of the core's table for each of these prefixes, which must have one."""
        widths, found = (batch.roles == 1 + CORE).sum(1).tolist(), dict[int, Tensor]()
        for width in {widths[at] for at in ends}:
            group = [at for at in ends if widths[at] == width]
            logits = self.head(Prefixes(*(field[group] for field in batch)), genes[group], noise)
            found.update(zip(group, logits, strict=True))
        return [found[at] for at in ends]
