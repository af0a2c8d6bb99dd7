"""Studies that choose their own lengths or replicates, in rounds."""
