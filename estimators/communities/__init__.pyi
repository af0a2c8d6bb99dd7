from .detect import find_communities as find_communities
from .result import Communities as Communities
from .result import CriticalTime as CriticalTime
from .scores import Agreement as Agreement
from .scores import agreement as agreement
from .scores import mixing as mixing
