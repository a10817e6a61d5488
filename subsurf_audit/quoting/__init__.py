"""Checks the numbers that a document quotes against a run's results."""

from subsurf_audit.quoting.checking import ClaimsCheck, Remark, check_claims, quotable_results
from subsurf_audit.quoting.names import NamedResult, ResultNames

__all__ = ["ClaimsCheck", "NamedResult", "Remark", "ResultNames", "check_claims", "quotable_results"]
