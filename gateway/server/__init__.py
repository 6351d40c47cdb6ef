"""The parts of a running gateway, wired together, started and reloaded."""
