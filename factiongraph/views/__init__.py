"""The pictures and pages that the report, the explorer and notebooks share."""
