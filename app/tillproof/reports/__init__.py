"""A run as a file, and as a link for people without an account."""
