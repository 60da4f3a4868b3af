"""Ollama, through its own API.

Its OpenAI-compatible one cannot be told the size of the context, and drops what does not fit without a word.
"""

import json
from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx2
from pydantic_ai import exceptions, messages

from agentdesk.core.values import clean_text
from agentdesk.planning.providers.adapter import failures
from agentdesk.planning.providers.adapter.servers import Server
from agentdesk.planning.providers.messages import ModelFailed, Reply, Request, Said, ToolCall
from agentdesk.planning.providers.specs import ModelSpec

_UNDECIDED = (401, 429, 502, 503, 504)
_USUAL_CONTEXT = 4096
_CATEGORIES: dict[int, Any] = {
    401: exceptions.ModelAuthenticationError,
    403: exceptions.ModelAuthenticationError,
    404: exceptions.ModelNotFoundError,
    429: exceptions.ModelRateLimitError,
    500: exceptions.ModelServerError,
    502: exceptions.ModelServerError,
    503: exceptions.ModelUnavailableError,
}


async def serves(server: Server) -> bool:
    """A server that could be Ollama is asked until it has said."""
    could_be = server.provider.startswith("openai") and not (server.is_vendors or server.is_azure)
    if server.is_ollama is None and could_be and server.url.path.rstrip("/").endswith("/v1"):
        try:
            answer = await server.http.get(_url(server, "version"), headers=_headers(server), timeout=5)
        except httpx2.TransportError:
            return False
        if answer.status_code not in _UNDECIDED:
            server.is_ollama = answer.is_success and list(_object(answer.text)) == ["version"]
    return bool(server.is_ollama)


def check_whole(response: messages.ModelResponse, request: Request) -> None:
    """Behind a gateway, the only sign of a cut is that Ollama counted too few tokens for so many characters."""
    read = response.usage.input_tokens
    could_be_cut = request.size > 3 * _USUAL_CONTEXT and 0 < 5 * read < request.size
    if could_be_cut and (response.provider_details or {}).get("fingerprint") == "fp_ollama":
        raise failures.too_long(f"Ollama read only {read} tokens of a prompt of {request.size} characters.")


async def respond(
    server: Server, spec: ModelSpec, request: Request, on_text: Callable[[str], None] | None, window: int
) -> Reply:
    body = _body(server, spec, request, window) | {"stream": on_text is not None}
    text, thinking, calls, piece = "", "", list[ToolCall](), dict[str, Any]()
    try:
        async with server.http.stream("POST", _url(server, "chat"), json=body, headers=_headers(server)) as answer:
            if not answer.is_success:
                await answer.aread()
                raise _error(server, answer.status_code, str(_object(answer.text).get("error", answer.text)))
            async for line in _lines(answer):
                if "error" in (piece := json.loads(line)):
                    raise _error(server, 500, str(piece["error"]))
                message = piece["message"]
                text, thinking = text + message.get("content", ""), thinking + message.get("thinking", "")
                functions = [call["function"] for call in message.get("tool_calls") or ()]
                calls += [ToolCall(clean_text(each["name"]), each.get("arguments")) for each in functions]
                if on_text and text:
                    on_text(text)
    except httpx2.TransportError as error:
        raise exceptions.ModelConnectionError(model_name=server.name, message=str(error)) from error
    if not piece.get("done"):
        raise ModelFailed("broke off its reply", retry=True, billed=True)
    return Reply(
        text=clean_text(text),
        calls=calls,
        reasoning={"model": server.identity, "thinking": clean_text(thinking)} if calls and thinking else None,
        cut_short=piece.get("done_reason") == "length",
        input_tokens=int(piece.get("prompt_eval_count", 0)),
        output_tokens=int(piece.get("eval_count", 0)),
    )


def _body(server: Server, spec: ModelSpec, request: Request, window: int) -> dict[str, Any]:
    said: list[dict[str, Any]] = [{"role": "system", "content": request.instructions}]
    for each in request.history:
        if isinstance(each, Said):
            said.append({"role": each.role, "content": each.text})
            continue
        calls = [{"function": {"name": one.call.name, "arguments": one.call.arguments}} for one in each.exchanges]
        is_own = isinstance(each.reasoning, dict) and each.reasoning.get("model") == server.identity
        thinking = each.reasoning.get("thinking", "") if is_own else ""
        said.append({"role": "assistant", "content": each.text, "thinking": thinking, "tool_calls": calls})
        said += [{"role": "tool", "tool_name": one.call.name, "content": one.result} for one in each.exchanges]
    functions = [{"name": t.name, "description": t.description, "parameters": t.portable} for t in request.tools]
    options = {"num_ctx": window, "num_predict": spec.output_tokens, "temperature": spec.temperature}
    return {
        "model": server.name,
        "messages": said,
        "tools": [{"type": "function", "function": each} for each in functions],
        "options": {name: value for name, value in options.items() if value is not None},
        "truncate": False,
        "shift": False,
    } | ({"format": request.schema} if request.schema and spec.profile.json_schema else {})


async def _lines(answer: httpx2.Response) -> AsyncIterator[str]:
    """Only a line feed ends one. `aiter_lines` also splits at characters that a reply's text can hold."""
    rest = ""
    async for text in answer.aiter_text():
        *lines, rest = (rest + text).split("\n")
        for line in filter(None, lines):
            yield line
    if rest:
        yield rest


def _error(server: Server, status: int, message: str) -> Exception:
    if "exceed" in message and "context" in message:
        return failures.too_long(clean_text(message))
    category = _CATEGORIES.get(status)
    return exceptions.ModelHTTPError.for_category(category, status_code=status, model_name=server.name, body=message)


def _url(server: Server, name: str) -> httpx2.URL:
    return server.url.copy_with(path=f"{server.url.path.rstrip('/').removesuffix('/v1')}/api/{name}")


def _headers(server: Server) -> dict[str, str]:
    return {"Authorization": f"Bearer {server.key}"} if server.key else {}


def _object(text: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}
