"""Reading a study's results from Python."""

import xarray as xr

from orchestrator.fits import ScalingLaws
from orchestrator.results import Conditions, Results, loaded_if_small
from orchestrator.selection import with_companions
from orchestrator.store.location import StorageOptions, StorePath, locate


def open_results(store: StorePath, *, storage_options: StorageOptions | None = None) -> xr.Dataset:
    """Open every variable and summary of a study, finished or not.

    Parameters
    ----------
    store : str or path
        The study's folder, or a URL such as ``s3://bucket/study.zarr``.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    xarray.Dataset
        The summaries rest on the cells that are done, and ``status`` says which those are. A dataset of up to
        256 MB is in memory. A larger one reads its cells as they are used.

    Examples
    --------
    >>> _ = lazychain.run({"kind": "pi-min", "chain": "m2", "replicates": 100}, "m2.zarr")
    >>> lazychain.open("m2.zarr").risk.dims
    ('chain', 'alpha', 'estimator', 'epsilon', 'length')
    """
    return loaded_if_small(Results.open(locate(store, storage_options)).dataset)


def query(
    store: StorePath, *variables: str, where: Conditions = (), storage_options: StorageOptions | None = None
) -> xr.Dataset:
    """Select results with their intervals, as ``lazychain query`` does.

    Parameters
    ----------
    store : str or path
        The study's folder or URL.
    *variables : str
        Variables or summaries. By default, those that answer the study's question.
    where : str or list of str
        Conditions on the axes, such as ``"alpha=0,0.5"``, ``"length=1e3..1e6"`` or ``"chain=cycle*"``.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    xarray.Dataset
        Each variable with its standard error, interval, theory and verdict, where it has them.

    Examples
    --------
    >>> _ = lazychain.run({"kind": "pi-min", "chain": "m2", "replicates": 100}, "m2.zarr")
    >>> list(lazychain.query("m2.zarr", "risk", where="length>=1e5"))
    ['risk', 'risk_low', 'risk_high']
    """
    results = Results.open(locate(store, storage_options)).warn_if_unfinished().where(where)
    names = with_companions(results.variables, variables or results.store.study.kind.answer)
    return loaded_if_small(results.dataset[names])


def fit(store: StorePath, *, where: Conditions = (), storage_options: StorageOptions | None = None) -> ScalingLaws:
    """Fit how the sample complexity scales, as ``lazychain query --fit`` does.

    Parameters
    ----------
    store : str or path
        The folder or URL of a study that has a sample complexity.
    where : str or list of str
        Conditions on the axes, as for ``query``.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    ScalingLaws
        A record of three lists of rows: ``exponents``, with 95% intervals; the ``constant`` of the theory; and the
        ``best_alpha``.

    Examples
    --------
    >>> study = lazychain.define("transition-matrix", chain="m2", epsilon=[0.1, 0.01], length="1e2:1e7:21")
    >>> _ = lazychain.run(study, "m2.zarr")
    >>> {row["factor"]: row["exponent"] for row in lazychain.fit("m2.zarr").exponents}["epsilon"] < -1.8
    True
    """
    from studies.summaries.scaling import scaling_laws  # It needs SciPy, and the other queries do not.

    results = Results.open(locate(store, storage_options)).warn_if_unfinished().where(where)
    return ScalingLaws(**scaling_laws(results.store.study.kind, results.dataset))
