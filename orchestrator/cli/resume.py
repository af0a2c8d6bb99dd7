"""``lazychain resume``."""

from orchestrator.cli.launch import launch
from orchestrator.cli.run_options import Running, StoreArgument, running_options


@running_options
def command(store: StoreArgument, *, running: Running) -> None:
    """Compute the cells that a store lacks, or whose chunks are damaged. It needs nothing but the store."""
    launch(None, store, running)
