"""The report of a stress test or a red team."""
