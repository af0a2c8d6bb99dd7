from .chain import Chain as Chain
from .families import FAMILIES as FAMILIES
from .like import ChainLike as ChainLike
from .load import as_chain as as_chain
from .load import load_chains as load_chains
from .reading import Reading as Reading
