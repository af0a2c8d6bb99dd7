from .chain import Chain as Chain
from .families import FAMILIES as FAMILIES
from .load import as_chain as as_chain
from .load import load_chains as load_chains
from .reading import Reading as Reading
