"""Structured hand-offs: JSON envelopes in team messages, with their bulk in shared memory."""
