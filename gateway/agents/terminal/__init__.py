"""Typing into the tmux pane that an agent runs in."""
