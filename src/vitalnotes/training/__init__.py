"""From records to a run folder."""
