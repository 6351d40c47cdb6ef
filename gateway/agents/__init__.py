"""What the gateway knows of the agents' CLIs. A hook imports this package, so nothing is imported here."""
