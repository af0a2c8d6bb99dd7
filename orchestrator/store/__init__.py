"""The zarr store of a study, and the protocol by which nothing finished is lost."""
