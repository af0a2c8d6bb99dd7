"""Experiments in statistical inference on Markov chains.

This package holds names only. Each is loaded on first use.
"""

import pkgutil as _pkgutil

_HOMES = {
    # Studies
    "define": "studies.definition:define",
    "load_study": "studies.definition:load_study",
    "run": "orchestrator.runs:run",
    "resume": "orchestrator.runs:resume",
    "forecast": "orchestrator.runs:forecast",
    "catalogue": "orchestrator.catalogue:catalogue",
    # Results
    "open": "orchestrator.queries:open_results",
    "status": "orchestrator.status:status",
    "query": "orchestrator.queries:query",
    "fit": "orchestrator.queries:fit",
    "plot": "orchestrator.plotting.drawing:plot",
    "report": "orchestrator.report.sections:report",
    "export": "orchestrator.export:export",
    "replay": "orchestrator.replay:replay",
    # Known chains and graphs
    "as_chain": "estimators:as_chain",
    "analyze": "estimators:analyze",
    "stationary_law": "estimators:stationary_law",
    "spectral_gap": "estimators:spectral_gap",
    "pseudo_spectral_gap": "estimators:pseudo_spectral_gap",
    "mixing_time": "estimators:mixing_time",
    "hitting_times": "estimators:hitting_times",
    "simulate": "estimators:simulate",
    "sample_counts": "estimators:sample_counts",
    "as_graph": "estimators:as_graph",
    "find_communities": "estimators:find_communities",
    # Your own data
    "estimate": "estimators:estimate",
    "test": "estimators:test",
    # Types
    "Chain": "estimators:Chain",
    "Study": "studies:Study",
    "Kind": "studies:Kind",
    "Axis": "studies:Axis",
    "Option": "studies:Option",
    "Variable": "studies:Variable",
    "Risk": "studies:Risk",
    "Extension": "estimators.estimation:Extension",
    "InputError": "estimators:InputError",
    "UnfinishedError": "orchestrator:UnfinishedError",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return _pkgutil.resolve_name("importlib.metadata:version")("lazychain")
    if name not in _HOMES:
        raise AttributeError(f"module 'lazychain' has no attribute '{name}'")
    import orchestrator  # It refuses a user's module that hides one of the other two packages.

    if not hasattr(orchestrator, "refuse_hidden_packages"):
        raise ImportError(f'{orchestrator.__file__} hides lazychain\'s own package "orchestrator". Rename it.')
    return _pkgutil.resolve_name(_HOMES[name])


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
