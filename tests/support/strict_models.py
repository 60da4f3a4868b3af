"""Scripted models that hold a request to one provider's rules, and refuse it as that provider does.

The rules come from the providers' guides, their SDKs and their error messages. Ollama's were seen on a real server.
Where a provider would only answer worse without its reasoning, or with a stand-in for it, these refuse.
"""

import json
import re
from base64 import b64encode
from itertools import count
from urllib.parse import parse_qs, urlsplit

from jsonschema import Draft202012Validator

from tests.support import wire_formats
from tests.support.scripted_model import ScriptedModel, fails

UNSIGNED = "skip_thought_signature_validator"
_META = Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)
_COMBINATIONS = {"anyOf", "oneOf", "allOf"}


class Refused(Exception):
    pass


def need(holds, message, status=400):
    if not holds:
        raise Refused(message, status)


def within(schema):
    """A schema and all those inside it."""
    yield schema
    if isinstance(schema, dict):
        inner = [each for key in ("properties", "$defs") for each in schema.get(key, {}).values()]
        inner += [each for key in _COMBINATIONS for each in schema.get(key, [])]
        for each in [*inner, schema["items"]] if "items" in schema else inner:
            yield from within(each)


def this_turn(items, is_users):
    return items[max(place for place, each in enumerate(items) if is_users(each)) :]


class Strict(ScriptedModel):
    provider, model, path = "openai-compatible", "scripted", "/v1"
    thinks, signs = False, False

    def __init__(self):
        super().__init__()
        self.refusals, self.issued, self._numbers = [], {}, count(1)

    def entry(self, name="main", **keys):
        own = {"provider": self.provider, "model": self.model, "base_url": self.url + self.path, "api_key": "k-secret"}
        return {"name": name, **own, **keys}

    def answer(self, heard):
        try:
            self.check(heard, heard.body)
        except Refused as refusal:
            self.refusals.append(refusal.args[0])
            return fails(refusal.args[1], refusal.args[0], retry_after=None)
        number = next(self._numbers)
        move = self.respond(heard).but(
            ids=tuple(f"call_{number}_{place}" for place in range(6)),
            thought=f"This is thought number {number}." * self.thinks,
            signature=b64encode(f"signature {number}".encode()).decode() * self.signs,
        )
        self.issued |= {move.ids[0]: move} if move.calls else {}
        return move

    def own(self, name, arguments):
        """The latest reply that began with this call. A client may have changed its id."""
        call = (name, json.loads(arguments) if isinstance(arguments, str) else arguments)
        return next((move for move in reversed(self.issued.values()) if move.calls[0] == call), None)

    def check_chat(self, body):
        """Gives this turn's messages that hold calls."""
        waiting = []
        for message in body["messages"]:
            if message["role"] == "tool":
                need(message["tool_call_id"] in waiting, "A tool message must answer a preceding tool call.")
                waiting.remove(message["tool_call_id"])
            else:
                need(not waiting, "A message with 'tool_calls' must be followed by a tool message for each.")
                waiting = [call["id"] for call in message.get("tool_calls", [])]
        need(not waiting, "A message with 'tool_calls' must be followed by a tool message for each.")
        turn = this_turn(body["messages"], lambda each: each["role"] == "user")
        return [each for each in turn if each.get("tool_calls")]


def check_functions(functions):
    need(len(functions) <= 128, "Invalid 'tools': array too long.")
    for function in functions:
        schema, start = function["parameters"], f"Invalid schema for function '{function['name']}':"
        need(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", function["name"]), "Invalid 'name': it does not match the pattern.")
        need(_META.is_valid(schema), f"{start} it is not valid JSON Schema.")
        is_plain = schema.get("type") == "object" and schema.keys().isdisjoint({*_COMBINATIONS, "enum", "not"})
        need(is_plain, f"{start} schema must have type 'object' and not have 'oneOf'/'anyOf' at the top level.")
        for each in filter(lambda each: isinstance(each, dict), within(schema)):
            need("array" not in each.get("type", "") or "items" in each, f"{start} array schema missing items.")


class OpenAI(Strict):
    provider, model, signs = "openai", "gpt-5.6", True

    def check(self, heard, body):
        need(heard.headers.get("authorization") == "Bearer k-secret", "Incorrect API key provided.", 401)
        if heard.wire is wire_formats.Responses:
            self.check_responses(body)
        else:
            need(not body.get("tools"), "Function tools are not supported with reasoning here. Use /v1/responses.")

    def check_responses(self, body):
        need("temperature" not in body, "Unsupported parameter: 'temperature' is not supported with this model.")
        check_functions(body.get("tools", []))
        # These two are the rules of an organisation with zero data retention.
        need(body.get("store") is False and "previous_response_id" not in body, "Responses cannot be stored.")
        need("reasoning.encrypted_content" in body.get("include", []), "Reasoning can only be returned encrypted.")
        items = body["input"]
        calls, outputs = (
            [each["call_id"] for each in items if each.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        need(calls == outputs and len(set(calls)) == len(calls), "No tool output found for function call.")
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning":
                known = [move.signature for move in self.issued.values()]
                need(item.get("encrypted_content") in known, "The encrypted content could not be verified.")
                leads_on = following.get("type") == "function_call" or following.get("role") == "assistant"
                need(leads_on, "An item of type 'reasoning' was provided without its required following item.")
        sent = [each.get("encrypted_content") for each in items]
        for item in items:
            if move := self.issued.get((item.get("id") or "").removeprefix("fc_")):
                need(move.signature in sent, "A 'function_call' was provided without its required 'reasoning' item.")


class Azure(OpenAI):
    """The v1 API. A deployment's name says nothing of its model."""

    provider, model, path = "azure", "prod-chat", ""

    def check(self, heard, body):
        need(heard.headers.get("api-key") == "k-secret", "Access denied due to invalid subscription key.", 401)
        address = urlsplit(heard.path)
        is_dated = parse_qs(address.query).get("api-version") == ["2025-04-01-preview"]
        if address.path == "/openai/v1/responses" or (is_dated and address.path == "/openai/responses"):
            return self.check_responses(body)
        need(is_dated and address.path == "/openai/deployments/prod-chat/chat/completions", "Resource not found", 404)
        old = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        need("max_tokens" not in body, old)
        need("temperature" not in body, "Unsupported value: 'temperature' does not support 0 with this model.")
        check_functions([tool["function"] for tool in body.get("tools", [])])
        return self.check_chat(body)


class DatedAzure(Azure):
    path, signs = "/openai/deployments/prod-chat?api-version=2025-04-01-preview", False


class DeepSeek(Strict):
    model, thinks = "deepseek-v4-pro", True

    def check(self, heard, body):
        check_functions([tool["function"] for tool in body.get("tools", [])])
        message = "The `reasoning_content` in the thinking mode must be passed back to the API."
        for each in self.check_chat(body):
            move = self.own(**each["tool_calls"][0]["function"])
            need(move is None or each.get("reasoning_content") == move.thought, message)
        need(all(each.get("reasoning_content") for each in body["messages"] if each.get("tool_calls")), message)


class Gemini(Strict):
    """Its OpenAI-compatible endpoint."""

    model, path, signs = "gemini-3-pro", "/v1beta/openai", True
    missing = "Function call is missing a thought_signature in functionCall parts."

    def check(self, heard, body):
        for place, tool in enumerate(body.get("tools", [])):
            where = f"tools[0].function_declarations[{place}].parameters"
            for each in within(tool["function"]["parameters"]):
                need(isinstance(each, dict) and each.keys().isdisjoint({"$ref", "const"}), f"Unknown name at {where}.")
                need(isinstance(each.get("type", ""), str), f"Proto field is not repeating at {where}.")
                need(each.get("type") != "array" or each.get("items"), f"{where}.items: missing field.")
                need(all(isinstance(value, str) for value in each.get("enum", [])), f"Invalid value at {where}.enum.")
        for each in self.check_chat(body):
            call = each["tool_calls"][0]
            signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            self.check_signature(signature, self.own(**call["function"]))

    def check_signature(self, signature, move):
        need(signature, self.missing)
        unsigned = (UNSIGNED, b64encode(UNSIGNED.encode()).decode())
        need(signature in ((move.signature,) if move else unsigned), "Corrupted thought signature.")


class Google(Gemini):
    """Gemini's own API."""

    provider, path = "google", ""

    def check(self, heard, body):
        for each in this_turn(body["contents"], lambda each: each["role"] == "user" and "text" in each["parts"][-1]):
            for part in [part for part in each["parts"] if "functionCall" in part][:1]:
                call = part["functionCall"]
                self.check_signature(part.get("thoughtSignature"), self.own(call["name"], call["args"]))


class Anthropic(Strict):
    provider, model, path, thinks, signs = "anthropic", "claude-sonnet-5", "", True, True

    def __init__(self):
        super().__init__()
        self._cache = set()

    def check(self, heard, body):
        need(heard.headers.get("authorization") == "Bearer k-secret", "API key is invalid.", 401)
        for place, tool in enumerate(body.get("tools", [])):
            schema, where = tool["input_schema"], f"tools.{place}.custom.input_schema"
            need(schema.keys().isdisjoint(_COMBINATIONS), f"{where}: no oneOf, allOf, or anyOf at the top level")
            need(_META.is_valid(schema) and schema.get("type") == "object", f"{where}: JSON schema is invalid.")
            keys_fit = all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in schema.get("properties", {}))
            need(keys_fit, f"{where}.properties: Property keys should match pattern")
        need(heard.everything.count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control may be provided")
        waiting = []
        for message in body["messages"]:
            blocks = message["content"]
            need(all(each["text"].strip() for each in blocks if "text" in each), "text blocks must be non-empty")
            answered = [each.get("tool_use_id") for each in blocks[: len(waiting)]]
            need(answered == waiting, "`tool_use` ids were found without `tool_result` blocks immediately after")
            waiting = [each["id"] for each in blocks if each["type"] == "tool_use"]
        for message in this_turn(
            body["messages"], lambda each: each["role"] == "user" and "text" in each["content"][-1]
        ):
            first, uses = message["content"][0], [each for each in message["content"] if each["type"] == "tool_use"]
            move = self.own(uses[0]["name"], uses[0]["input"]) if uses else None
            if move or first["type"] == "thinking":
                need(first["type"] == "thinking", "Expected `thinking` or `redacted_thinking`, but found `tool_use`.")
                is_same = move and (first["thinking"], first["signature"]) == (move.thought, move.signature)
                need(is_same, "Invalid `signature` in `thinking` block")

    def answer(self, heard):
        """It reads the longest start of the prompt that ended in a mark before, and stores up to the last mark."""
        body = heard.body
        system = body.get("system", [])
        blocks = [*body.get("tools", []), *([{"text": system}] if isinstance(system, str) else system)]
        blocks += [block for message in body["messages"] for block in message["content"]]
        start, read, marked = "", 0, []
        for block in blocks:
            start += json.dumps({key: value for key, value in block.items() if key != "cache_control"})
            read = len(start) // 4 if start in self._cache else read
            marked += [start] * ("cache_control" in block)
        self._cache.update(marked)
        stored = max(len(marked[-1]) // 4 - read, 0) if marked else 0
        return super().answer(heard).but(usage=(len(start) // 4 - read - stored, 20), cached=(read, stored))


class Ollama(Strict):
    """It counts four characters to a token. `cuts` counts the prompts that it shortened without a word."""

    is_ollama, thinks = True, True
    cuts, longest_context = 0, 131_072

    def check(self, heard, body):
        for tool in body.get("tools", []):
            for each in within(tool["function"]["parameters"]):
                fits = isinstance(each, dict) and isinstance(each.get("required", []), list)
                need(fits, "json: cannot unmarshal bool into Go struct field")
        is_own = heard.wire is wire_formats.Ollama
        for call in (call for each in body["messages"] for call in each.get("tool_calls", [])):
            need(isinstance(call["function"]["arguments"], dict) == is_own, "json: cannot unmarshal the arguments")
        context = min(body.get("options", {}).get("num_ctx", 4096) if is_own else 4096, self.longest_context)
        self._read = min(len(heard.everything) // 4, context)
        if len(heard.everything) // 4 > context:
            need(not is_own or body.get("truncate", True), "the input length exceeds the context length")
            self.cuts += 1

    def answer(self, heard):
        move = super().answer(heard)
        return (
            move.but(usage=(self._read, 20), extra={"system_fingerprint": "fp_ollama"}) if move.status == 200 else move
        )


ALL = (OpenAI, Azure, DatedAzure, Anthropic, DeepSeek, Gemini, Google, Ollama)
