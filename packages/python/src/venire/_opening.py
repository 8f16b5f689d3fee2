"""Shows that a certificate is for one output, without the task or the evidence."""

import json
import re
from collections.abc import Mapping

import msgpack

from ._codec import digest
from ._errors import InputError, Refusal


def body_digest(output: object, opening: object) -> str:
    """The digest that a header has if its output is this one."""
    if not isinstance(opening, str) or not re.fullmatch("[0-9a-f]{128}", opening):
        raise Refusal("malformed", "the opening is not a verdict's, which has 128 hex digits")
    try:
        encoded = bytes(msgpack.packb(_read_output(output)))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The output must be text or a JSON value: {error}") from error
    return digest("body", bytes.fromhex(opening), digest("output", encoded)).hex()


def _read_output(output: object) -> dict[str, object]:
    """As in a record, only a mapping with nothing but `text` and `calls` is taken apart."""
    if output is None:
        raise TypeError("it is missing")
    if isinstance(output, Mapping) and set(output) <= {"text", "calls"}:
        text, calls = output.get("text"), output.get("calls")
        if isinstance(text, str | None) and isinstance(calls, list | None) and (text, calls) != (None, None):
            return {"text": text or "", "calls": [_read_call(call) for call in calls or []]}
    return {"text": _text_of(output), "calls": []}


def _read_call(call: object) -> dict[str, object]:
    if not isinstance(call, Mapping) or set(call) != {"tool", "input"}:
        raise TypeError("each of its calls has a tool and an input, and nothing else")
    return {"tool": call["tool"], "input": _text_of(call["input"])}


def _text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(
        _as_the_gateway_writes(value), separators=(",", ":"), ensure_ascii=False, allow_nan=False
    )


def _as_the_gateway_writes(value: object) -> object:
    """JavaScript writes 1.0 as 1, and puts the keys that are whole numbers first."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return int(value)
    if isinstance(value, list | tuple):
        return [_as_the_gateway_writes(item) for item in value]
    if isinstance(value, Mapping):
        items = sorted(value.items(), key=lambda item: _rank(str(item[0])))
        return {key: _as_the_gateway_writes(item) for key, item in items}
    return value


def _rank(key: str) -> int:
    last = 2**32 - 1
    return min(int(key), last) if re.fullmatch("0|[1-9][0-9]{0,9}", key) else last
