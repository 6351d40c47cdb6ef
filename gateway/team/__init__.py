"""Teams in the agents' CLIs: who is calling, waking a session for its mail, and peers in tmux."""
