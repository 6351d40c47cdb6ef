"""Begins each text that Andon gives an agent, so that none is taken for a person's. A status hook imports this."""

MARKER = "[andon]"
