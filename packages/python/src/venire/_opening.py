"""Shows that a certificate is for one output, without the task or the evidence."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal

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
    if not isinstance(call, Mapping) or set(call) - {"input"} != {"tool"}:
        raise TypeError("each of its calls has a tool and any input, and nothing else")
    given = call.get("input")
    return {"tool": call["tool"], "input": "" if given is None else _text_of(given)}


def _text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    return _as_the_gateway_writes(json.loads(json.dumps(value, allow_nan=False)))


def _as_the_gateway_writes(value: object) -> str:
    """JavaScript writes numbers its own way, and puts the keys that are whole numbers first."""
    if isinstance(value, float):
        return _write_number(value)
    if isinstance(value, list):
        return f"[{','.join(map(_as_the_gateway_writes, value))}]"
    if isinstance(value, dict):
        pairs = (map(_as_the_gateway_writes, (key, value[key])) for key in sorted(value, key=_rank))
        return f"{{{','.join(map(':'.join, pairs))}}}"
    return json.dumps(value, ensure_ascii=False)


def _write_number(value: float) -> str:
    if value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    return format(Decimal(repr(value)), "f" if 1e-6 <= abs(value) < 1e21 else "e")


def _rank(key: str) -> int:
    last = 2**32 - 1
    return min(int(key), last) if re.fullmatch("0|[1-9][0-9]{0,9}", key) else last
