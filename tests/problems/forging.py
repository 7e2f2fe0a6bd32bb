"""Checking certificates as data, and altering them as a forger would: with a new digest, so that only rules stand."""

import json
from copy import deepcopy

import exactmarkov as em
from exactmarkov.checker.document import check, digest
from exactmarkov.checker.refusals import Malformed, Rejected

REMOVED = object()


def document(*model_and_ask, **question):
    certificate = em.certify(*model_and_ask, **question)
    assert certificate.uncertified == []
    return json.loads(certificate.to_json())


def claim_in(data):
    return data["models"][0]["claims"][0]


def outcome(data, seal=True):
    """`accepted`, `malformed`, or the rule that rejects it."""
    try:
        list(check(json.dumps(data | {"sha256": digest(data)} if seal else data)))
    except Rejected as error:
        return error.rule
    except Malformed:
        return "malformed"
    return "accepted"


def forged(data, evidence=None, **changes):
    """The outcome with fields of the claim replaced, and those of its last piece of evidence."""
    assert outcome(data) == "accepted"
    data = deepcopy(data)
    claim = claim_in(data)
    claim.update(changes)
    if evidence:
        claim["evidence"][-1] = evidence if "rule" in evidence else claim["evidence"][-1] | evidence
    return outcome(data)


def places(data, path=()):
    """The path to everything inside, with what is there."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield (*path, key), value
        yield from places(value, (*path, key))


def altered(data, path, value):
    data = inner = json.loads(json.dumps(data))
    for key in path[:-1]:
        inner = inner[key]
    if value is REMOVED:
        del inner[path[-1]]
    else:
        inner[path[-1]] = value
    return data
