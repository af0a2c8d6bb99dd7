from .errors import UnfinishedError as UnfinishedError
from .plotting.drawing import plot as plot
from .queries import open_results as open_results
from .runs import resume as resume
from .runs import run as run
