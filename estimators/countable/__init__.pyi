from .families import FAMILIES as FAMILIES
from .families import CountableChain as CountableChain
from .families import as_countable as as_countable
