"""Certificates: a model, claims about it, and evidence that `exactmarkov.checker` re-checks on its own."""

from exactmarkov.problems.certificates.certificate import Certificate, certify

__all__ = ["Certificate", "certify"]
