"""vectors.test.ts holds the TypeScript verifier to the same file."""

from base64 import b64decode

import pytest
from conftest import VECTORS

import venire


def each(*kinds):
    vectors = [vector for kind in kinds for vector in VECTORS[kind]]
    return pytest.mark.parametrize("vector", vectors, ids=lambda vector: vector["name"])


def certificate_named(name):
    return next(b64decode(each["certificate"]) for each in VECTORS["certificates"] if each["name"] == name)


@each("rosters", "chains")
def test_roster(vector, tmp_path):
    file = tmp_path / "roster.json"
    file.write_text(vector["text"], "utf-8")
    if vector["expected"] == "valid":
        assert len(venire.read_roster(file).auditors) == 5
    else:
        with pytest.raises(venire.InputError, match=r"roster\.json"):
            venire.read_roster(file)


@each("certificates")
def test_certificate(vector, roster):
    try:
        certificate = venire.verify_certificate(roster, b64decode(vector["certificate"]))
        result = certificate.outcome or certificate.path
        assert certificate.delivers == (result in ("direct", "sentry", "accepted"))
    except venire.Refusal as refusal:
        result = refusal.code
    assert result == vector["expected"]


@each("openings")
def test_opening(vector, roster):
    given = {"output": vector["output"], "opening": vector["opening"]}
    try:
        result = venire.verify_certificate(roster, vector["certificates"], **given).delivers and "committed"
    except venire.Refusal as refusal:
        result = refusal.code
    assert result == vector["expected"]


def test_a_json_output_is_read_as_the_gateway_reads_it(roster):
    by_name = {vector["name"]: vector for vector in VECTORS["openings"]}
    vector = by_name["an input as JSON"]
    output = {"calls": [{"tool": "pay", "input": {"to": "Zoë", "amount": 5.0, "2": True}}]}
    certificates, opening = vector["certificates"], vector["opening"]
    assert venire.verify_certificate(roster, certificates, output=output, opening=opening).delivers
    with pytest.raises(venire.Refusal, match="opening"):
        venire.verify_certificate(roster, certificates, output=output)
    with pytest.raises(venire.InputError, match="output"):
        venire.verify_certificate(roster, certificates, opening=opening)


def state_or_refusal(roster, row):
    try:
        return venire.verify_row(roster, row)
    except venire.Refusal as refusal:
        return refusal.code


@each("rows")
def test_row(vector, roster):
    assert state_or_refusal(roster, vector["row"]) == vector["expected"]


@each("history")
def test_row_under_a_chain(vector, chain):
    assert state_or_refusal(chain, vector["row"]) == vector["expected"]


def test_a_certificate_of_an_ended_epoch_is_valid_and_delivers_nothing(roster, chain):
    then, now = (venire.verify_certificate(under, certificate_named("sentry")) for under in (roster, chain))
    assert (then.epoch, then.ended, then.delivers) == (0, False, True)
    assert (now.epoch, now.ended, now.delivers) == (0, True, False)
    assert (chain.epoch, chain.at(0).id) == (2, roster.id)


def test_a_certificate_names_its_parties(roster):
    certificate = venire.verify_certificate(roster, certificate_named("q ballots that decide nothing"))
    assert (certificate.producer, certificate.recipients) == ("writer", ("reader",))
    assert (certificate.run, certificate.step, certificate.tier) == ("run", "step", "sentry")
    assert certificate.ballots[2] == venire.Ballot("auditor-3", "pool", "dissent", "other", "")


@pytest.mark.parametrize("name", ["direct", "sentry", "m passes, which settle it"])
def test_a_change_to_any_byte_is_refused(name, roster):
    genuine = certificate_named(name)
    for at in range(len(genuine)):
        changed = bytearray(genuine)
        changed[at] ^= 1 << at % 8
        with pytest.raises(venire.Refusal):
            venire.verify_certificate(roster, bytes(changed))
