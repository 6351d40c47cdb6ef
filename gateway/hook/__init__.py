"""`gateway hook`: turns a CLI's hook payload into a report or an ask.

An agent waits for this code at each of its steps, so it imports next to nothing: no typing, dataclasses, pathlib,
socket or hashlib at run time. `python -m benchmarks.hook` measures what an import costs.
"""
