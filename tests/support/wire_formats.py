"""How each provider writes a reply, a stream and an error, and where a request keeps its tools and results."""

import json
import re


def for_path(path):
    known = {"/chat/completions": OpenAI, "/responses": Responses, "/v1/messages": Anthropic, "/api/chat": Ollama}
    return next((wire for part, wire in known.items() if part in path), Google)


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
        calls = [
            {"type": "function", "function": {"name": name, "arguments": _text(arguments)}}
            | ({} if call_id is None else {"id": call_id})
            for (name, arguments), call_id in zip(move.calls, move.ids, strict=False)
        ]
        if calls and move.signature:
            calls[0]["extra_content"] = {"google": {"thought_signature": move.signature}}
        return calls

    @staticmethod
    def _finish(move):
        usual = "tool_calls" if move.calls else "stop"
        return {"length": "length", "refusal": "content_filter"}.get(move.finish, usual)

    @classmethod
    def whole(cls, move):
        message = {"role": "assistant", "content": move.text or None, "tool_calls": cls._calls(move) or None}
        message |= {"reasoning_content": move.thought} if move.thought else {}
        choice = {"index": 0, "message": message, "finish_reason": cls._finish(move)}
        return cls._frame("chat.completion", [choice], move.usage) | move.extra

    @classmethod
    def stream(cls, move):
        def chunk(delta, finish=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            return _event(cls._frame("chat.completion.chunk", [choice]) | move.extra)

        deltas = [{"role": "assistant"}, *({"reasoning_content": piece} for piece in _pieces(move.thought))]
        deltas += [{"content": piece} for piece in _pieces(move.text)]
        for index, call in enumerate(cls._calls(move)):
            function = call["function"]
            deltas.append({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
            for piece in _pieces(function["arguments"]):
                deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        usage = _event(cls._frame("chat.completion.chunk", [], move.usage))
        return list(map(chunk, move.deltas or deltas)), [chunk({}, cls._finish(move)), usage, "data: [DONE]\n\n"]


class Responses:
    error = OpenAI.error

    @staticmethod
    def tools(body):
        return [tool["name"] for tool in body.get("tools", [])]

    @staticmethod
    def results(body):
        return [each["output"] for each in body["input"] if each.get("type") == "function_call_output"]

    @staticmethod
    def user_texts(body):
        sent = [each["content"] for each in body["input"] if each.get("role") == "user"]
        return [each if isinstance(each, str) else "".join(part["text"] for part in each) for each in sent]

    @staticmethod
    def whole(move):
        done, key = {"status": "completed"}, move.ids[0]
        thought = {"type": "reasoning", "id": f"rs_{key}", "summary": [], "encrypted_content": move.signature}
        content = [{"type": "output_text", "text": move.text, "annotations": []}]
        said = {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content, **done}
        calls = [
            {"type": "function_call", "id": f"fc_{key}", "call_id": key, "name": name, "arguments": _text(given)} | done
            for (name, given), key in zip(move.calls, move.ids, strict=False)
        ]
        reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(move.finish)
        usage = move.usage and {
            "input_tokens": move.usage[0] + sum(move.cached),
            "input_tokens_details": {"cached_tokens": move.cached[0]},
            "output_tokens": move.usage[1],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sum(move.usage) + sum(move.cached),
        }
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": "scripted",
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": [thought] * bool(move.signature) + [said] * bool(move.text) + calls,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": usage,
        } | move.extra

    @classmethod
    def stream(cls, move):
        whole = cls.whole(move)
        begun = {**whole, "status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
        events = [("created", {"response": begun})]
        for index, item in enumerate(whole["output"]):
            empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
            place = {"output_index": index, "item_id": item["id"]}
            events.append(("output_item.added", {"output_index": index, "item": item | empty}))
            if item["type"] == "message":
                place |= {"content_index": 0, "logprobs": []}
                events += [("output_text.delta", {**place, "delta": piece}) for piece in _pieces(move.text)]
            for piece in _pieces(item.get("arguments", "")):
                events.append(("function_call_arguments.delta", {**place, "delta": piece}))
            events.append(("output_item.done", {"output_index": index, "item": item}))
        events.append((whole["status"], {"response": whole}))
        *pieces, ending = (
            _event({"type": f"response.{kind}", "sequence_number": number, **data}, True)
            for number, (kind, data) in enumerate(events)
        )
        return pieces, [ending]


class Ollama:
    """Its own API, as version 0.24 speaks it."""

    tools, results, user_texts = OpenAI.tools, OpenAI.results, OpenAI.user_texts

    @staticmethod
    def error(move):
        return {"error": move.error["message"]}

    @staticmethod
    def whole(move):
        calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in move.calls]
        message = {"role": "assistant", "content": move.text, "thinking": move.thought, "tool_calls": calls}
        counts = dict(zip(("prompt_eval_count", "eval_count"), move.usage or (), strict=False))
        return {"model": "scripted", "message": message, "done": True, "done_reason": move.finish or "stop", **counts}

    @classmethod
    def stream(cls, move):
        whole, empty = cls.whole(move), {"role": "assistant", "content": ""}
        messages = [{"thinking": move.thought}, *({"content": piece} for piece in _pieces(move.text))]
        messages.append({"tool_calls": whole["message"]["tool_calls"]})
        pieces = [json.dumps({"message": empty | each, "done": False}, ensure_ascii=False) + "\n" for each in messages]
        return pieces, [json.dumps(whole | {"message": empty}) + "\n"]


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
        thought = [{"type": "thinking", "thinking": move.thought, "signature": move.signature}] * bool(move.signature)
        counts = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return {
            "id": "m1",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": thought + [{"type": "text", "text": move.text}] * bool(move.text) + uses,
            "stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(move.finish, usual),
            "usage": dict(zip(counts, (*(move.usage or (0, 0)), *move.cached), strict=True)),
        } | move.extra

    @classmethod
    def stream(cls, move):
        whole = cls.whole(move)
        events = [{"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}]
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": each} for each in _pieces(block["text"])]
            elif block["type"] == "thinking":
                empty = {"thinking": "", "signature": ""}
                deltas = [{"type": "thinking_delta", "thinking": each} for each in _pieces(block["thinking"])]
                deltas.append({"type": "signature_delta", "signature": block["signature"]})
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
        calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in move.calls]
        if calls and move.signature:
            calls[0]["thoughtSignature"] = move.signature
        return calls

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
