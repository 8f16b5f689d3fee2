from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from ._codec import digest, tag
from ._crypto import is_signature
from ._errors import InputError
from ._files import DECODER, name_of, open_text
from ._terms import Terms, flaws


@dataclass(frozen=True)
class Roster:
    """A roster whose terms and signature have been checked. Get one from `read_roster` or `open_roster`."""

    id: str
    terms: Terms = field(repr=False)

    @property
    def quorum(self) -> int:
        return len(self.terms.auditors) - self.terms.policy.faults

    @property
    def auditors(self) -> range:
        return range(len(self.terms.auditors))

    @property
    def agents(self) -> range:
        return range(self.auditors.stop, self.auditors.stop + len(self.terms.agents))

    def name(self, member: int) -> str:
        return self.terms.members[member].name

    def key(self, member: int) -> bytes:
        return bytes.fromhex(self.terms.members[member].key)


def read_roster(path: str | PathLike[str]) -> Roster:
    """Reads and checks a `roster.json`, or raises `InputError`."""
    source = name_of(Path(path))
    with open_text(Path(path)) as file:
        text = file.read()
    try:
        value = DECODER.decode(text)
    except (ValueError, RecursionError):
        raise InputError(f"{source} is not valid JSON. Restore it from a backup.") from None
    return open_roster(value, source)


def open_roster(value: object, source: str = "the roster") -> Roster:
    """Checks a `roster.json` that is already parsed. `source` names it in errors."""
    version = value.get("version") if isinstance(value, dict) else None
    if isinstance(version, int) and version > 1:
        raise InputError(f"{source} has format version {version}. Upgrade Venire to read it.")
    try:
        terms = Terms.model_validate(value)
    except ValidationError as error:
        issue = error.errors()[0]
        where = ".".join(map(str, issue["loc"])) or "top"
        # The error itself quotes the file, which may be one that holds a secret key.
        raise InputError(f"{source} is not a roster ({where}: {issue['msg']}).") from None
    if flaw := next(flaws(terms), None):
        raise InputError(f"In {source}, {flaw}.")
    roster_id = digest("roster", terms.encode(without="signature"))
    if not is_signature(
        bytes.fromhex(terms.operator), tag("roster") + roster_id, bytes.fromhex(terms.signature)
    ):
        raise InputError(f"{source} was changed after the operator signed it. Restore the original.")
    return Roster(roster_id.hex(), terms)
