"""Who may do what: tokens, browsers' sign-ins, and the agents' signing keys."""
