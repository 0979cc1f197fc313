"""A scenario's sandbox, opened by hand and graded on demand."""
