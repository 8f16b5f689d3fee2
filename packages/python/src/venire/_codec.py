"""MessagePack with one encoding for each value, and the hashes that name things."""

import hashlib
from typing import Annotated, Literal, TypeVar

import msgpack
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel

from ._errors import Refusal, demand

MAX_AUDITORS = 100
NEWEST_VERSION = 2

Uint = Annotated[int, Field(ge=0, le=0xFFFF_FFFF)]
Positive = Annotated[int, Field(ge=1, le=0xFFFF_FFFF)]
# Literal[1] would also take True.
Version = Annotated[int, Field(ge=1, le=NEWEST_VERSION)]
Hex32 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Tier = Literal["direct", "sentry", "pool"]


def _not_null(value: object) -> object:
    if value is None:
        raise ValueError("it may be left out, but not null")
    return value


NEVER_NULL = BeforeValidator(_not_null)


class Wire(BaseModel):
    """A map whose keys are encoded in the order of the fields. One that was left out stays out."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, alias_generator=to_camel)

    def encode(self, *without: str) -> bytes:
        return bytes(msgpack.packb(self.model_dump(by_alias=True, exclude=set(without), exclude_unset=True)))


W = TypeVar("W", bound=Wire)


def decode(shape: TypeAdapter[W], encoded: bytes) -> W:
    try:
        # The limits keep a few bytes from claiming a huge list. No valid value exceeds them.
        value = msgpack.unpackb(encoded, max_array_len=MAX_AUDITORS, max_map_len=16, max_ext_len=0)
        parsed = shape.validate_python(value)
    except (ValueError, msgpack.UnpackException):
        raise Refusal("malformed", "it is not MessagePack with the expected fields") from None
    demand(parsed.encode() == encoded, "malformed", "it is not in the canonical encoding")
    return parsed


def tag(kind: str) -> bytes:
    return f"venire/1/{kind}\0".encode()


def digest(kind: str, *parts: bytes) -> bytes:
    return hashlib.sha256(b"".join((tag(kind), *parts))).digest()
