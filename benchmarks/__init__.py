"""Speed beside peers, and long statistical runs: ``python -m benchmarks --help``."""
