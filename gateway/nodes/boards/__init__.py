"""Real boards: what is wired where, and how firmware gets onto one over its cable."""
