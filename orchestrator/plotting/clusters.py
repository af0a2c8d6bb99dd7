"""The picture of ``lazychain communities``: the clusters of the walks at the critical times, and the result."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from estimators.display import counted
from orchestrator.plotting import style

if TYPE_CHECKING:
    from estimators.communities import Communities

_MOST_TIMES = 5
_MOST_SPRING_NODES = 300
_MOST_NODES = 20_000
_MOST_EDGES = 6000
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@style.styled
def draw_clusters(found: Communities) -> Figure:
    """Nodes keep their places from panel to panel. Of a large graph, a sample of the nodes and edges is drawn."""
    graph, times = found.graph, _shown_times(found)
    stages = []
    for time in times:
        title = f"Look-back {time:,} (least cost)" if time == found.best_time else f"Look-back {time:,}"
        stages.append((title, found.partition_at(time)))
    stages.append((f"Result, modularity {found.modularity:.3f}", found.partition))
    edges = np.column_stack([graph.sources, graph.targets])
    edges = edges[edges[:, 0] != edges[:, 1] if graph.directed else edges[:, 0] < edges[:, 1]]
    if graph.size <= _MOST_SPRING_NODES:
        places = _sprung(found.partition, edges)
    else:
        places = _packed([partition for _, partition in stages])
    generator = np.random.default_rng(0)
    nodes = generator.choice(graph.size, min(graph.size, _MOST_NODES), replace=False)
    drawn = edges[generator.choice(len(edges), min(len(edges), _MOST_EDGES), replace=False)]
    columns = 2 if len(stages) == 4 else min(len(stages), 3)
    rows, side = math.ceil(len(stages) / columns), 4.2 if len(stages) == 1 else 2.6
    picture = style.new_picture(side * columns, (side + 0.2) * rows + 0.4)
    for index, (title, partition) in enumerate(stages, 1):
        panel, count = picture.add_subplot(rows, columns, index), int(partition.max()) + 1
        panel.set_title(f"{title}\n{counted(count, 'cluster')}")
        _stage(panel, places, _matched(partition, found.partition), nodes, drawn)
    parts = [(len(times), len(found.critical_times), "critical times"), (len(nodes), graph.size, "nodes")]
    parts.append((len(drawn), len(edges), "edges"))
    cut = ", ".join(f"{shown:,} of {total:,} {what}" for shown, total, what in parts if shown < total)
    heading = f"{graph.name}, by {found.method}"
    picture.suptitle(style.literal(f"{heading}: {cut}" if cut else heading, int(side * columns * 12)))
    return picture


def _shown_times(found: Communities) -> list[int]:
    """Spread over the history, with the time of least cost in place of the one nearest to it."""
    times = [critical.time for critical in found.critical_times]
    if len(times) <= _MOST_TIMES:
        return times
    indices = np.linspace(0, len(times) - 1, _MOST_TIMES).round().astype(int)
    if found.best_time in times:
        best = times.index(found.best_time)
        indices[np.abs(indices - best).argmin()] = best
    return [times[index] for index in indices]


def _matched(partition: np.ndarray, final: np.ndarray) -> np.ndarray:
    """The same clusters, numbered so that colours last: the largest in each final community takes its number."""
    pairs, shared = np.unique(partition * len(final) + final, return_counts=True)
    clusters, communities = np.divmod(pairs[np.argsort(-shared, kind="stable")], len(final))
    homes = communities[np.unique(clusters, return_index=True)[1]]
    numbers = final.max() + 1 + np.arange(len(homes))
    taken, heirs = np.unique(homes, return_index=True)  # Clusters come largest first.
    numbers[heirs] = taken
    return numbers[partition]


def _sprung(partition: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """By forces that know the edges alone, so that the places do not flatter the partition."""
    import networkx

    network = networkx.empty_graph(len(partition))
    network.add_edges_from(edges.tolist())
    return np.array(list(networkx.spring_layout(network, seed=0, iterations=150).values()))


def _packed(partitions: list[np.ndarray]) -> np.ndarray:
    """A disc for each final community, in rows. Within a disc, the earlier clusters are sectors."""
    order, sizes = np.lexsort(partitions), np.bincount(partitions[-1])
    radii = np.sqrt(sizes) + 0.5
    width, places = 2.5 * math.hypot(*radii), np.empty((len(order), 2))
    x = y = height = 0.0
    for members, radius in zip(np.split(order, np.cumsum(sizes)[:-1]), radii, strict=True):
        if x > 0 and x + 2.3 * radius > width:
            x, y, height = 0.0, y + height, 0.0
        height, ranks = max(height, 2.3 * radius), np.arange(len(members))
        spiral = np.sqrt(ranks + 0.5) * np.exp(1j * _GOLDEN_ANGLE * ranks)
        spiral = spiral[np.argsort(np.angle(spiral))] + complex(x + 1.15 * radius, -y - height / 2)
        places[members] = np.column_stack([spiral.real, spiral.imag])
        x += 2.3 * radius
    return places


def _stage(panel: Axes, places: np.ndarray, partition: np.ndarray, nodes: np.ndarray, edges: np.ndarray) -> None:
    """A node that is alone is hollow. An edge within a cluster has its colour."""
    colours = to_rgba_array(style.PALETTE)[partition % len(style.PALETTE)]
    inside, large = partition[edges[:, 0]] == partition[edges[:, 1]], len(nodes) > _MOST_SPRING_NODES
    faint = min(1.0, max(0.15, 400 / max(1, len(edges))))
    for chosen, colour in ((~inside, "#cccccc"), (inside, colours[edges[inside, 0]])):
        if chosen.any():
            look = {"colors": colour, "linewidths": 0.5, "alpha": faint, "rasterized": large, "zorder": 1}
            panel.add_collection(LineCollection(places[edges[chosen]], **look))  # type: ignore[arg-type]
    alone, area = np.bincount(partition)[partition[nodes]] == 1, float(np.clip(2000 / len(nodes), 0.6, 30))
    dots: style.Look = {"s": area, "rasterized": large, "zorder": 2}
    x, y = places.T
    panel.scatter(x[nodes[alone]], y[nodes[alone]], c="white", edgecolors="#777777", linewidths=0.4, **dots)
    for index, marker in enumerate(style.MARKERS):
        marked = nodes[~alone & (partition[nodes] % len(style.MARKERS) == index)]
        panel.scatter(x[marked], y[marked], c=colours[marked], marker=marker, linewidths=0, **dots)
    panel.set_aspect("equal", adjustable="datalim")
    panel.set_axis_off()
