"""A home as one file: a gzipped tar, encrypted with age. Neither direction needs a running gateway."""
