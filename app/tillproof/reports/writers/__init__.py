"""One module a format. Each has `write(report)`, which yields the file in pieces."""
