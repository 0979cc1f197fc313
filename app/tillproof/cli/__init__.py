"""The `tillproof` command."""
