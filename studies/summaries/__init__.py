"""Monte Carlo summaries of a study's cells."""
