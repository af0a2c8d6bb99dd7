"""Which kind of CPU this is. Machine code, and the last bits of some results, depend on it."""

import zlib
from functools import cache

from llvmlite import binding


@cache
def processor() -> str:
    features = binding.get_host_cpu_features().flatten()
    return f"{binding.get_host_cpu_name()}-{zlib.crc32(features.encode()):08x}"
