"""Begins each text that Andon gives an agent in its own name. A status hook imports this."""

MARKER = "[andon]"
