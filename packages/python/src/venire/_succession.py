"""The rules by which one roster follows another."""

from collections.abc import Iterator

from ._codec import tag
from ._crypto import is_signature
from ._terms import Terms


def succession_flaws(previous: Terms | None, terms: Terms) -> Iterator[str]:
    """The first epoch follows none."""
    if terms.epoch != (previous.epoch + 1 if previous else 0):
        yield 'an earlier epoch is missing. Use the whole roster.json, with all of "earlier"'
    if previous:
        yield from _continuity_flaws(previous, terms)
    if terms.endorsements is not None:
        yield from _endorsement_flaws(terms, terms.endorsements)
    elif previous and previous.pool_key != terms.pool_key:
        # Only a first epoch may have had a dealer.
        yield "the pool key is new, and the auditors have not endorsed it"


def _continuity_flaws(previous: Terms, terms: Terms) -> Iterator[str]:
    if terms.predecessor != previous.id().hex():
        yield "the predecessor is not the roster before it"
    if terms.operator != previous.operator:
        yield "the operator is not the one who signed the roster before it"
    before = {member.key: member for member in previous.members}
    for member in terms.members:
        held = before.get(member.key, member)
        if (held.name, type(held)) != (member.name, type(member)):
            yield f"{member.name} has the key of another peer"
    same_pool = (previous.auditors, previous.policy.faults) == (terms.auditors, terms.policy.faults)
    if terms.pool_key == previous.pool_key and not same_pool:
        yield "the auditors or their quorum have changed, which needs a fresh pool key"


def _endorsement_flaws(terms: Terms, endorsements: list[str]) -> Iterator[str]:
    if len(endorsements) != len(terms.auditors):
        yield "there is not one endorsement for each auditor"
    message = tag("endorsement") + terms.id()
    for auditor, endorsement in zip(terms.auditors, endorsements, strict=False):
        if not is_signature(bytes.fromhex(auditor.key), message, bytes.fromhex(endorsement)):
            yield f"{auditor.name}'s endorsement is wrong"
