"""These need no token: they tell what any gateway can do, and nothing about this one."""

from asyncio import to_thread
from functools import cache
from importlib.resources import files
from typing import Literal

from fastapi import APIRouter
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from gateway.api.common import Json

router = APIRouter(include_in_schema=False)
# The owner types a token into the page, so the browser is told to reach no other site from it.
POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


@router.get("/openapi.json")
async def describe_api() -> JSONResponse:
    return JSONResponse(await to_thread(_document))


@router.get("/docs")
async def show_docs() -> HTMLResponse:
    page = get_swagger_ui_html(
        openapi_url="openapi.json",
        title="Andon API",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="data:,",
        swagger_ui_parameters={"validatorUrl": None},
    )
    page.headers["Content-Security-Policy"] = POLICY
    return page


@router.get("/docs/{asset}")
async def get_asset(asset: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> FileResponse:
    return FileResponse(str(files("fastapi_offline") / "static" / asset))


@cache
def _document() -> Json:
    from gateway.api.openapi.document import build  # it loads every router

    return build()
