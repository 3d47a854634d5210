"""TwoStep's first step: a cluster-feature tree (Zhang et al. 1996; Chiu et al. 2001).

A cluster feature (CF) is one vector that sums up some rows: their count, the sum and the sum of
squares of each continuous column, and the count of each category. Merging clusters adds their CFs.
"""

from typing import NamedTuple

import numpy as np

from banksom.arrays import Floats, Indices
from banksom.cluster.kernel import kernel

BRANCHES = 8
MAX_DEPTH = 64
ROOT, NODES, LEAVES = range(3)


class Layout(NamedTuple):
    continuous: int
    categorical: int
    is_euclidean: bool


class Nodes(NamedTuple):
    entries: Floats
    """Nodes by slots by CF. The spare slot holds the entry that makes a node split."""
    children: Indices
    """The node under each entry, or -1 in a leaf."""
    filled: Indices
    state: Indices


class CFTree:
    """Keeps at most `limit` subclusters, by raising the distance within which it merges them."""

    def __init__(self, layout: Layout, width: int, limit: int, threshold: float = 0.0) -> None:
        self.layout, self.width, self.limit, self.threshold = layout, width, limit, threshold
        self._clear()

    def add(self, features: Floats) -> None:
        waiting = [features]
        while waiting:
            batch = waiting.pop()
            taken = _absorb(self.nodes, batch, self.layout, self.threshold, self.limit)
            if self.nodes.state[LEAVES] > self.limit:
                leaves = self.leaves()
                self._raise_threshold(leaves)
                self._clear()
                waiting += [batch[taken:], leaves]

    def leaves(self) -> Floats:
        is_used = np.arange(BRANCHES + 1) < self.nodes.filled[:, None]
        return np.asarray(self.nodes.entries[is_used & (self.nodes.children < 0)])

    def _clear(self) -> None:
        # A split leaves two entries or more in each half, so there are fewer nodes than leaves.
        shape = self.limit + 2, BRANCHES + 1
        self.nodes = Nodes(
            np.zeros((*shape, self.width)),
            np.full(shape, -1, np.intp),
            np.zeros(shape[0], np.intp),
            np.array([0, 1, 0], np.intp),
        )

    def _raise_threshold(self, leaves: Floats) -> None:
        """Enough for about a quarter of the subclusters to reach their nearest neighbour."""
        probes = np.ascontiguousarray(leaves[:: 1 + len(leaves) // 128])
        to_neighbour = np.partition(distances(probes, leaves, self.layout), 1, axis=1)[:, 1]
        self.threshold = max(float(np.quantile(to_neighbour, 0.25)), 1.2 * self.threshold, 1e-12)


def log_likelihood(features: Floats, layout: Layout) -> Floats:
    """Of each CF. A column's variance over all rows, which is 1, is added to the cluster's own."""
    n, p = features[:, :1], layout.continuous
    variances = (features[:, 1 + p : 1 + 2 * p] / n - (features[:, 1 : 1 + p] / n) ** 2).clip(0)
    counts = features[:, 1 + 2 * p :]
    categories = (counts * np.log(np.maximum(counts, 1) / n)).sum(axis=1)
    return np.asarray(categories - n[:, 0] * np.log1p(variances).sum(axis=1) / 2)


@kernel
def distances(some: Floats, others: Floats, layout: Layout) -> Floats:
    found = np.empty((len(some), len(others)))
    for i in range(len(some)):
        for j in range(len(others)):
            found[i, j] = _distance(some[i], others[j], layout)
    return found


@kernel
def _distance(a: Floats, b: Floats, layout: Layout) -> float:
    """The log-likelihood that merging loses, or the distance between the centres.

    What is only rounding error counts as 0, so that equal rows always merge.
    """
    p, n = layout.continuous, a[0] + b[0]
    total = 0.0
    if layout.is_euclidean:
        size = 0.0
        for j in range(1, 1 + p):
            total += (a[j] / a[0] - b[j] / b[0]) ** 2
            size += (a[j] / a[0]) ** 2
        return float(total**0.5) if total > 1e-20 * size else 0.0
    # Logs are most of the cost, so one is taken of a product, as late as overflow allows.
    over_a = over_b = 1.0
    per_a, per_b, per_n = 1 / a[0], 1 / b[0], 1 / n
    for j in range(1, 1 + p):
        both = 1 + max((a[j + p] + b[j + p]) * per_n - ((a[j] + b[j]) * per_n) ** 2, 0.0)
        over_a *= both / (1 + max(a[j + p] * per_a - (a[j] * per_a) ** 2, 0.0))
        over_b *= both / (1 + max(b[j + p] * per_b - (b[j] * per_b) ** 2, 0.0))
        if j % 16 == 0 or j == p:
            total += (a[0] * np.log(over_a) + b[0] * np.log(over_b)) / 2
            over_a = over_b = 1.0
    if layout.categorical:
        total += layout.categorical * _mixing(a[0], b[0])
        for j in range(1 + 2 * p, len(a)):
            if a[j] > 0 and b[j] > 0:
                total -= _mixing(a[j], b[j])
    return total if total > 1e-13 * n else 0.0


@kernel
def _mixing(a: float, b: float) -> float:
    return float(a * np.log(1 + b / a) + b * np.log(1 + a / b))


@kernel
def _absorb(nodes: Nodes, features: Floats, layout: Layout, threshold: float, limit: int) -> int:
    """Insert CFs until the tree has more than `limit` leaves. Returns how many went in."""
    entries, children, filled, state = nodes
    path, slots = np.empty(MAX_DEPTH, np.intp), np.empty(MAX_DEPTH, np.intp)
    for number in range(len(features)):
        feature, node, depth = features[number], state[ROOT], 0
        while True:
            slot, least = 0, np.inf
            for candidate in range(filled[node]):
                distance = _distance(feature, entries[node, candidate], layout)
                if distance < least:
                    slot, least = candidate, distance
            if children[node, slot] < 0 and least > threshold:
                slot = filled[node]
                filled[node] += 1
                state[LEAVES] += 1
            for j in range(len(feature)):
                entries[node, slot, j] += feature[j]
            path[depth], slots[depth] = node, slot
            if children[node, slot] < 0:
                break
            node, depth = children[node, slot], depth + 1
        while filled[node] > BRANCHES:
            sibling = _split(nodes, node, layout)
            if depth == 0:
                state[ROOT] = path[0] = state[NODES]
                state[NODES] += 1
                slots[0], filled[path[0]], depth = 0, 1, 1
            depth -= 1
            parent = path[depth]
            _hang(nodes, node, parent, slots[depth])
            _hang(nodes, sibling, parent, filled[parent])
            filled[parent] += 1
            node = parent
        if state[LEAVES] > limit:
            return number + 1
    return len(features)


@kernel
def _split(nodes: Nodes, node: int, layout: Layout) -> int:
    """Share the entries between the two that lie farthest apart. Returns the new node."""
    entries, children, filled, state = nodes
    size = filled[node]
    apart = distances(entries[node], entries[node], layout)
    stays, goes = 0, 1
    for i in range(size):
        for j in range(i):
            if apart[i, j] > apart[stays, goes]:
                stays, goes = j, i
    sibling = state[NODES]
    state[NODES] += 1
    filled[node] = 0
    for i in range(size):
        lean, rank = apart[i, goes] - apart[i, stays], 0
        for j in range(size):
            other = apart[j, goes] - apart[j, stays]
            rank += other < lean or (other == lean and j < i)
        home = sibling if rank < 2 or (lean < 0 and rank < size - 2) else node
        for j in range(entries.shape[2]):
            value, entries[node, i, j] = entries[node, i, j], 0.0
            entries[home, filled[home], j] = value
        child, children[node, i] = children[node, i], -1
        children[home, filled[home]] = child
        filled[home] += 1
    return int(sibling)


@kernel
def _hang(nodes: Nodes, node: int, parent: int, slot: int) -> None:
    """Make the parent's slot the sum of the node."""
    nodes.children[parent, slot] = node
    for j in range(nodes.entries.shape[2]):
        total = 0.0
        for i in range(nodes.filled[node]):
            total += nodes.entries[node, i, j]
        nodes.entries[parent, slot, j] = total
