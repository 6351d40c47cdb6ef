"""Quotas, limits, and what sessions and jobs have spent. It knows a session only by its names."""
