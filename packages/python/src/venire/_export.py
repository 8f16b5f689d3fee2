"""The rows that `venire ledger export` writes."""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ._certificate import verify_certificate
from ._codec import NEVER_NULL, Hex32, Uint
from ._errors import InputError, Refusal, demand
from ._files import name_of, read_values
from ._roster import Roster
from ._statement import read_header
from ._tally import Outcome

State = Literal["open", "committed", "rejected", "inconclusive", "revoked", "expired"]


class _Row(BaseModel):
    model_config = ConfigDict(strict=True)

    proposal: Hex32
    state: str
    certificates: list[str]
    epoch: Annotated[Uint | None, NEVER_NULL] = None
    header: Annotated[str | None, NEVER_NULL] = None


def verify_row(roster: Roster, value: object) -> State:
    """Raises `Refusal` unless each certificate verifies and together they give the row's state."""
    return _check_row(roster, value)[0]


def _check_row(roster: Roster, value: object) -> tuple[State, int | None]:
    """Also the row's epoch, unless it is open and so proves none."""
    try:
        row = _Row.model_validate(value)
    except ValidationError:
        raise Refusal("malformed", "it is not a row of { proposal, state, certificates }") from None
    claimed = roster if row.epoch is None else roster.at(row.epoch)
    if row.state == "expired" and not row.certificates:
        running = f"it says expired, but in this roster epoch {roster.epoch} has not ended"
        demand(claimed is not roster, "bad-certificate", running)
        _check_expired(claimed, row)
        return "expired", claimed.epoch
    demand(row.header is None, "malformed", "only an expired row has a header")
    cleared, outcome, epoch = False, None, None
    for encoded in row.certificates:
        certificate = verify_certificate(roster, _from_base64(encoded))
        demand(
            certificate.proposal == row.proposal, "wrong-proposal", "a certificate is for another proposal"
        )
        epoch = certificate.epoch
        if certificate.path == "pool":
            demand(outcome is None, "malformed", "it has two pool certificates")
            outcome = certificate.outcome
        else:
            demand(not cleared, "malformed", f"it has two {certificate.path} certificates")
            cleared = True
    state = _state_of(cleared, outcome)
    demand(row.state == state, "bad-certificate", f"it says {row.state}, but its certificates say {state}")
    other = f"it says epoch {row.epoch}, but its certificates say {epoch}"
    demand(epoch is None or row.epoch in (None, epoch), "wrong-roster", other)
    return state, epoch


def _check_expired(roster: Roster, row: _Row) -> None:
    """With no certificate, only its header ties the proposal to an epoch."""
    if row.header is None:
        raise Refusal("malformed", "it says expired, and has no header")
    proposal, header = read_header(roster, _from_base64(row.header))
    demand(proposal == row.proposal, "wrong-proposal", "its header is for another proposal")
    demand(header.tier != "direct", "bad-certificate", "it says expired, but a direct output is never open")


def verify_export(roster: Roster, path: str | PathLike[str]) -> Iterator[tuple[int, Refusal | None]]:
    """Each row's line, and its refusal if it has one. An unreadable or empty file is an `InputError`."""
    for line, result in check_export(roster, path):
        yield line, result if isinstance(result, Refusal) else None


def check_export(roster: Roster, path: str | PathLike[str]) -> Iterator[tuple[int, Refusal | int | None]]:
    """Each row's line, with its refusal or the epoch that it proves."""
    line = None
    for line, value in read_values(Path(path)):
        yield line, _result_of(roster, value)
    # An export that failed leaves an empty file, and that must not pass for a clean one.
    if line is None:
        raise InputError(f'{name_of(Path(path))} holds no rows. "venire ledger export" writes them.')


def _result_of(roster: Roster, value: object) -> Refusal | int | None:
    if isinstance(value, ValueError):
        return Refusal("malformed", str(value))
    try:
        return _check_row(roster, value)[1]
    except Refusal as refusal:
        return refusal


def _from_base64(encoded: str) -> bytes:
    try:
        decoded = b64decode(encoded)
    except ValueError:
        decoded = b""
    # The decoder skips stray characters and spare bits, which would let a changed row pass.
    demand(
        b64encode(decoded).decode() == encoded, "malformed", "a certificate or header is not in plain base64"
    )
    return decoded


def _state_of(cleared: bool, outcome: Outcome | None) -> State:
    if cleared:
        return "revoked" if outcome == "rejected" else "committed"
    return "committed" if outcome == "accepted" else outcome or "open"
