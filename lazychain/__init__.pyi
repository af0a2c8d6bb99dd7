from estimators import (
    Chain,
    InputError,
    analyze,
    as_chain,
    as_graph,
    estimate,
    find_communities,
    hitting_times,
    mixing_time,
    pseudo_spectral_gap,
    sample_counts,
    simulate,
    spectral_gap,
    stationary_law,
    test,
)
from estimators.estimation import Extension
from orchestrator import UnfinishedError
from orchestrator.catalogue import catalogue
from orchestrator.export import export
from orchestrator.plotting.drawing import plot
from orchestrator.queries import fit, query
from orchestrator.queries import open_results as open
from orchestrator.replay import replay
from orchestrator.report.sections import report
from orchestrator.runs import forecast, resume, run
from orchestrator.status import status
from studies import Axis, Kind, Option, Risk, Study, Variable
from studies.definition import define, load_study

__version__: str
__all__ = [
    "Axis",
    "Chain",
    "Extension",
    "InputError",
    "Kind",
    "Option",
    "Risk",
    "Study",
    "UnfinishedError",
    "Variable",
    "analyze",
    "as_chain",
    "as_graph",
    "catalogue",
    "define",
    "estimate",
    "export",
    "find_communities",
    "fit",
    "forecast",
    "hitting_times",
    "load_study",
    "mixing_time",
    "open",
    "plot",
    "pseudo_spectral_gap",
    "query",
    "replay",
    "report",
    "resume",
    "run",
    "sample_counts",
    "simulate",
    "spectral_gap",
    "stationary_law",
    "status",
    "test",
]
