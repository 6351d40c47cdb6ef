"""Faults that tests and the chaos run inject: a stepped clock, a damaged database and a full disk."""
