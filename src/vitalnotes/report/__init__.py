"""Pages that open offline."""

from vitalnotes.report.run import RunSummary, write_run_report

__all__ = ["RunSummary", "write_run_report"]
