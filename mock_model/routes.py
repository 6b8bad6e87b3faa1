"""The server's addresses: a reply endpoint for each protocol, and the small ones around them."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mock_model.answer import Endpoint, check_key, read_body, refusal
from mock_model.backend import ApiError, Backend, Json, listing_of
from mock_model.dialects import listings
from mock_model.exchange import Exchange
from mock_model.mock import Mock, check_fault
from mock_model.models import LISTED, model_named
from mock_model.prompt import count_tokens
from mock_model.wire import chat, messages, responses
from mock_model.wire.shapes import fields, parse


def create_app(backend: Backend, log: list[Exchange] | None = None, key: str | None = None) -> Starlette:
    """The server as an ASGI app. Each request for a reply is appended to `log` as it arrives.

    With `key`, a request that carries any other is refused.
    """
    routes = [
        Route("/v1/messages", Endpoint(messages, backend, log), methods=["POST"]),
        Route("/v1/chat/completions", Endpoint(chat, backend, log), methods=["POST"]),
        Route("/v1/responses", Endpoint(responses, backend, log), methods=["POST"]),
        Route("/v1/messages/count_tokens", count, methods=["POST"]),
        Route("/v1/models", list_models),
        Route("/v1/models/{name:path}", show_model),
    ]
    if isinstance(backend, Mock):
        routes.append(Route("/mock/faults", set_faults, methods=["POST"]))
        routes += [Route("/api/ps", own_listing), Route("/api/v1/models", own_listing)]
    app = Starlette(routes=routes)
    for kind in (ApiError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, report)
    app.state.backend, app.state.key = backend, key
    return app


async def count(request: Request) -> Response:
    check_key(request)
    body = parse(await read_body(request))
    messages.check_prompt(body, request.headers)
    return JSONResponse({"input_tokens": count_tokens(body)})


async def list_models(request: Request) -> Response:
    check_key(request)
    backend = request.app.state.backend
    if own_listings(backend):
        return await own_listing(request)
    window = getattr(backend, "window", None)
    page = {"object": "list", "has_more": False, "first_id": LISTED[0], "last_id": LISTED[-1]}
    return JSONResponse({**page, "data": [describe(name, window) for name in LISTED]})


async def show_model(request: Request) -> Response:
    check_key(request)
    backend = request.app.state.backend
    if own_listings(backend):
        raise HTTPException(404)
    entry = describe(request.path_params["name"], getattr(backend, "window", None))
    return JSONResponse(entry | await listing_of(backend))


def own_listings(backend: Backend) -> dict[str, Json]:
    if not isinstance(backend, Mock):
        return {}
    return listings(backend.dialects, backend.window, loaded=backend.loaded)


async def own_listing(request: Request) -> Response:
    check_key(request)
    page = own_listings(request.app.state.backend).get(request.scope["path"])
    if page is None:
        raise HTTPException(404)
    return JSONResponse(page)


def describe(name: str, window: int | None) -> Json:
    """Both makers use this address, so the answer has the fields of both."""
    anthropic = {"type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z"}
    openai = {"object": "model", "created": 0, "owned_by": "mock"}
    limits = {"max_input_tokens": window, "max_tokens": model_named(name).max_tokens}
    return {"id": name, "lifecycle": "active", **anthropic, **openai, **limits}


async def set_faults(request: Request) -> Response:
    if request.app.state.key is not None:
        check_key(request)
    body = parse(await read_body(request))
    fields(body, "", {"faults": list}, closed=True)
    for fault in body["faults"]:
        check_fault(fault)
    request.app.state.backend.faults = body["faults"]
    return JSONResponse(body)


async def report(request: Request, error: Exception) -> Response:
    if not isinstance(error, ApiError):
        status = error.status_code if isinstance(error, HTTPException) else 400
        problem = (
            f"Cannot {request.method} {request.scope['path']}. "
            "An OpenAI base URL ends in /v1, and an Anthropic one does not."
        )
        error = ApiError(status, "not_found_error" if status == 404 else "invalid_request_error", problem)
    anthropic = "anthropic-version" in request.headers or "/messages" in request.scope["path"]
    return refusal(messages if anthropic else chat, error)
