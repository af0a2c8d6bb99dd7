"""The timed rows, by the marker of their table in docs/benchmarks.md.

They use only commands and Python names that release 0.1.0 has too, so that ``--ours`` can compare releases.
"""

from benchmarks.rows import commands, samplers, stores, studies, sweeps

TABLES = {
    "sweeps": sweeps.ROWS,
    "studies": studies.ROWS,
    "samplers": samplers.ROWS,
    "commands": commands.ROWS,
    "stores": stores.ROWS,
}
