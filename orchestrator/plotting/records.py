"""The picture that belongs to a result of ``analyze``, ``estimate`` or ``find_communities``."""

from matplotlib.figure import Figure

from estimators import communities, exact, memory, observed
from estimators.errors import InputError
from orchestrator import plotting

type Record = exact.Analysis | observed.Report | memory.MemoryReport | communities.Communities


def draw_record(record: Record) -> Figure:
    match record:
        case exact.Analysis():
            return plotting.draw_analysis(record)
        case observed.Report():
            return plotting.draw_estimate(record)
        case memory.MemoryReport():
            return plotting.draw_contexts(record.document(most=memory.SHOWN_CONTEXTS))
        case communities.Communities():
            return plotting.draw_clusters(record)
    raise InputError(
        f"a {type(record).__name__} cannot be plotted. Give the path of a store, or what analyze, estimate or "
        "find_communities returned."
    )
