"""Run a study while its server is killed and its database fails, then audit the export."""

from benchmarks.faults.audit import Audit
from benchmarks.faults.trial import Outcome, run_trial

__all__ = ["Audit", "Outcome", "run_trial"]
