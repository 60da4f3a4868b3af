"""How each provider writes a reply, a stream and an error, and where a request keeps its tools and results."""

import json
import re


def for_path(path):
    return OpenAI if "/chat/completions" in path else Anthropic if "/v1/messages" in path else Google


def _pieces(text):
    return re.findall(r"(?s).{1,12}", text)


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _event(data, named=False):
    return (f"event: {data['type']}\n" if named else "") + f"data: {json.dumps(data)}\n\n"


class OpenAI:
    @staticmethod
    def tools(body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    @staticmethod
    def results(body):
        return [each["content"] for each in body["messages"] if each["role"] == "tool"]

    @staticmethod
    def user_texts(body):
        return [each["content"] for each in body["messages"] if each["role"] == "user"]

    @staticmethod
    def error(move):
        return {"error": {"type": "error", "code": None, **move.error}}

    @staticmethod
    def _frame(kind, choices, usage=None):
        counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
        return {"id": "c1", "object": kind, "created": 1, "model": "scripted", "choices": choices, "usage": counts}

    @staticmethod
    def _calls(move):
        return [
            {"type": "function", "function": {"name": name, "arguments": _text(arguments)}}
            | ({} if call_id is None else {"id": call_id})
            for (name, arguments), call_id in zip(move.calls, move.ids, strict=False)
        ]

    @staticmethod
    def _finish(move):
        usual = "tool_calls" if move.calls else "stop"
        return {"length": "length", "refusal": "content_filter"}.get(move.finish, usual)

    @classmethod
    def whole(cls, move):
        message = {"role": "assistant", "content": move.text or None, "tool_calls": cls._calls(move) or None}
        choice = {"index": 0, "message": message, "finish_reason": cls._finish(move)}
        return cls._frame("chat.completion", [choice], move.usage)

    @classmethod
    def stream(cls, move):
        def chunk(delta, finish=None):
            return _event(cls._frame("chat.completion.chunk", [{"index": 0, "delta": delta, "finish_reason": finish}]))

        deltas = [{"role": "assistant"}, *({"content": piece} for piece in _pieces(move.text))]
        for index, call in enumerate(cls._calls(move)):
            function = call["function"]
            deltas.append({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
            for piece in _pieces(function["arguments"]):
                deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        usage = _event(cls._frame("chat.completion.chunk", [], move.usage))
        return list(map(chunk, deltas)), [chunk({}, cls._finish(move)), usage, "data: [DONE]\n\n"]


class Anthropic:
    @staticmethod
    def tools(body):
        return [tool["name"] for tool in body.get("tools", [])]

    @staticmethod
    def _blocks(body, kind):
        sent = [each["content"] for each in body["messages"] if each["role"] == "user"]
        return [block for blocks in sent for block in blocks if block["type"] == kind]

    @classmethod
    def results(cls, body):
        return [_text(block["content"]) for block in cls._blocks(body, "tool_result")]

    @classmethod
    def user_texts(cls, body):
        return [block["text"] for block in cls._blocks(body, "text")]

    @staticmethod
    def error(move):
        kinds = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error", 500: "api_error"}
        return {"type": "error", "error": {"type": kinds.get(move.status, "invalid_request_error"), **move.error}}

    @staticmethod
    def whole(move):
        uses = [
            {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
            for (name, arguments), call_id in zip(move.calls, move.ids, strict=False)
        ]
        usual = "tool_use" if move.calls else "end_turn"
        return {
            "id": "m1",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [{"type": "text", "text": move.text}] * bool(move.text) + uses,
            "stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(move.finish, usual),
            "usage": dict(zip(("input_tokens", "output_tokens"), move.usage or (0, 0), strict=True)),
        }

    @classmethod
    def stream(cls, move):
        whole = cls.whole(move)
        events = [{"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}]
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": each} for each in _pieces(block["text"])]
            else:
                pieces = _pieces(_text(block["input"]))
                empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": each} for each in pieces]
            events.append({"type": "content_block_start", "index": index, "content_block": {**block, **empty}})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        ending = [
            {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]},
            {"type": "message_stop"},
        ]
        return [_event(each, True) for each in events], [_event(each, True) for each in ending]


class Google:
    @staticmethod
    def tools(body):
        return [each["name"] for tool in body.get("tools", []) for each in tool["functionDeclarations"]]

    @staticmethod
    def _parts(body, key):
        parts = [part for each in body["contents"] if each["role"] == "user" for part in each["parts"]]
        return [part[key] for part in parts if key in part]

    @classmethod
    def results(cls, body):
        return [_text(each["response"]) for each in cls._parts(body, "functionResponse")]

    @classmethod
    def user_texts(cls, body):
        return cls._parts(body, "text")

    @staticmethod
    def error(move):
        kinds = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE", 500: "INTERNAL"}
        return {"error": {"code": move.status, "status": kinds.get(move.status, "INVALID_ARGUMENT"), **move.error}}

    @staticmethod
    def _frame(parts, **candidate):
        content = {"role": "model", "parts": parts}
        return {"responseId": "r1", "modelVersion": "scripted", "candidates": [{"content": content, **candidate}]}

    @staticmethod
    def _calls(move):
        return [{"functionCall": {"name": name, "args": arguments}} for name, arguments in move.calls]

    @classmethod
    def _last(cls, move, parts):
        finish = {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(move.finish, "STOP")
        usage = dict(zip(("promptTokenCount", "candidatesTokenCount"), move.usage or (), strict=False))
        return {**cls._frame(parts, finishReason=finish), "usageMetadata": usage}

    @classmethod
    def whole(cls, move):
        return cls._last(move, [{"text": move.text}] * bool(move.text) + cls._calls(move))

    @classmethod
    def stream(cls, move):
        parts = [{"text": piece} for piece in _pieces(move.text)] + cls._calls(move)
        return [_event(cls._frame([part])) for part in parts], [_event(cls._last(move, [{"text": ""}]))]
