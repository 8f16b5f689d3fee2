"""The signed statements that certificates hold: a map, and then its signature."""

from typing import Annotated, Literal, TypeVar, get_args

from pydantic import Field, TypeAdapter

from ._codec import Hex32, Positive, Tier, Uint, Version, Wire, decode, digest, tag
from ._crypto import SIGNATURE_BYTES, is_signature
from ._errors import demand
from ._roster import Roster

Label = Annotated[str, Field(min_length=1, max_length=128)]
BallotVerdict = Literal["pass", "dissent", "abstain"]


class Statement(Wire):
    kind: str
    signer: Uint


class Header(Statement):
    kind: Literal["header"]
    version: Version
    roster: Hex32
    epoch: Uint
    number: Positive | None
    recipients: Annotated[list[Uint], Field(max_length=64)]
    run: Label
    step: Label
    parents: Annotated[list[Hex32], Field(max_length=32)]
    tier: Tier
    body: Hex32


class Vote(Statement):
    proposal: Hex32


class SignedBallot(Vote):
    verdict: BallotVerdict
    code: Annotated[str, Field(pattern="^[a-z][a-z0-9-]{0,31}$")]
    reason: Annotated[str, Field(max_length=400)] | Annotated[bytes, Field(min_length=32, max_length=32)]
    """A commitment to the text, or empty. On a header of version 1 it may be the text itself."""

    @property
    def text(self) -> str:
        return self.reason if isinstance(self.reason, str) else ""


class _SentryBallot(SignedBallot):
    kind: Literal["sentry-ballot"]


class _PoolBallot(SignedBallot):
    kind: Literal["pool-ballot"]


class _Precommit(Vote):
    kind: Literal["precommit"]
    round: Uint
    tally: Hex32 | None


_HEADER = TypeAdapter(Header)
SENTRY_BALLOT = TypeAdapter(_SentryBallot)
POOL_BALLOT = TypeAdapter(_PoolBallot)
PRECOMMIT = TypeAdapter(_Precommit)

V = TypeVar("V", bound=Vote)


def claimed_epoch(signed_header: bytes) -> int:
    """The epoch is not verified. It serves only to choose the roster to verify against."""
    return decode(_HEADER, signed_header[:-SIGNATURE_BYTES]).epoch


def read_header(roster: Roster, signed: bytes) -> tuple[str, Header]:
    """The proposal's id, and its header."""
    payload = signed[:-SIGNATURE_BYTES]
    header = decode(_HEADER, payload)
    ours = (header.roster, header.epoch) == (roster.id, roster.terms.epoch)
    demand(ours, "wrong-roster", "it belongs to another roster")
    agents_only = all(party in roster.agents for party in (header.signer, *header.recipients))
    demand(agents_only, "wrong-role", "only agents produce and receive")
    demand(len(set(header.recipients)) == len(header.recipients), "malformed", "a recipient is named twice")
    demand(
        (header.number is None) == (header.tier == "direct"), "malformed", "only audited outputs are numbered"
    )
    rank = get_args(Tier).index
    producer = roster.terms.agents[header.signer - roster.agents.start]
    demand(rank(header.tier) >= rank(producer.tier), "tier-too-low", "the tier is below its producer's")
    _check_signature(roster, header, signed)
    return digest("statement", payload).hex(), header


def read_vote(roster: Roster, proposal: str, shape: TypeAdapter[V], signed: bytes) -> V:
    """What an auditor signed about this proposal."""
    vote = decode(shape, signed[:-SIGNATURE_BYTES])
    demand(vote.signer in roster.auditors, "wrong-role", f"its signer may not sign a {vote.kind}")
    _check_signature(roster, vote, signed)
    demand(vote.proposal == proposal, "wrong-proposal", "a statement in it concerns another proposal")
    return vote


def _check_signature(roster: Roster, statement: Statement, signed: bytes) -> None:
    message = tag(statement.kind) + bytes.fromhex(roster.id) + signed[:-SIGNATURE_BYTES]
    genuine = is_signature(roster.key(statement.signer), message, signed[-SIGNATURE_BYTES:])
    demand(genuine, "bad-signature", f"the signature on a {statement.kind} is wrong")
