"""The rows that `venire ledger export` writes."""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ._certificate import verify_certificate
from ._codec import Hex32
from ._errors import InputError, Refusal, demand
from ._files import name_of, read_values
from ._roster import Roster
from ._tally import Outcome

State = Literal["open", "committed", "rejected", "inconclusive", "revoked"]


class _Row(BaseModel):
    model_config = ConfigDict(strict=True)

    proposal: Hex32
    state: str
    certificates: list[str]


def verify_row(roster: Roster, value: object) -> State:
    """Raises `Refusal` unless each certificate verifies and together they give the row's state."""
    try:
        row = _Row.model_validate(value)
    except ValidationError:
        raise Refusal("malformed", "it is not a row of { proposal, state, certificates }") from None
    cleared, outcome = False, None
    for encoded in row.certificates:
        certificate = verify_certificate(roster, _from_base64(encoded))
        demand(
            certificate.proposal == row.proposal, "wrong-proposal", "a certificate is for another proposal"
        )
        if certificate.path == "pool":
            demand(outcome is None, "malformed", "it has two pool certificates")
            outcome = certificate.outcome
        else:
            demand(not cleared, "malformed", f"it has two {certificate.path} certificates")
            cleared = True
    state = _state_of(cleared, outcome)
    demand(row.state == state, "bad-certificate", f"it says {row.state}, but its certificates say {state}")
    return state


def verify_export(roster: Roster, path: str | PathLike[str]) -> Iterator[tuple[int, Refusal | None]]:
    """Each row's line, and its refusal if it has one. An unreadable or empty file is an `InputError`."""
    line = None
    for line, value in read_values(Path(path)):
        yield line, _refusal_of(roster, value)
    # An export that failed leaves an empty file, and that must not pass for a clean one.
    if line is None:
        raise InputError(f'{name_of(Path(path))} holds no rows. "venire ledger export" writes them.')


def _refusal_of(roster: Roster, value: object) -> Refusal | None:
    if isinstance(value, ValueError):
        return Refusal("malformed", str(value))
    try:
        verify_row(roster, value)
    except Refusal as refusal:
        return refusal
    return None


def _from_base64(encoded: str) -> bytes:
    try:
        decoded = b64decode(encoded)
    except ValueError:
        decoded = b""
    # The decoder skips stray characters and spare bits, which would let a changed row pass.
    demand(b64encode(decoded).decode() == encoded, "malformed", "a certificate is not in plain base64")
    return decoded


def _state_of(cleared: bool, outcome: Outcome | None) -> State:
    if cleared:
        return "revoked" if outcome == "rejected" else "committed"
    return "committed" if outcome == "accepted" else outcome or "open"
