"""Imported by the process that `forks` copies: what each copy would otherwise load for itself."""

import gc
from importlib import import_module

MODULES = (
    "pytest",  # multiprocessing runs the head of its script again in each copy
    "tests.support.forks",
    "gateway.serve",
    "gateway.workers.serve",
    "gateway.system.log_file",
    "gateway.chat.wechat",
    "httpcore",
    "rich.table",
    "tree_sitter_bash",
    "uvicorn.protocols.http.auto",
)


def build_models(base):
    """Andon's own are otherwise built at their first use."""
    for model in base.__subclasses__():
        if model.__module__.startswith(("gateway.", "host.", "memory.")):
            model.model_rebuild(raise_errors=False)
        build_models(model)


gc.disable()
for name in MODULES:
    import_module(name)
import_module("gateway.cli.app").build_app()
list(import_module("gateway.api.routers").all_routes())
import_module("host.desk.risk.knowledge").known()
build_models(import_module("pydantic").BaseModel)
gc.freeze()  # or a copy's first collection would write to every page that it shares
gc.enable()
