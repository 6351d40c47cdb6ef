"""One package for each CLI. A hook imports these packages, so their `__init__.py` files stay empty."""
