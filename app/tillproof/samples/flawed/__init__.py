"""Agents with one flaw each. A class's docstring is its line in the server's listing."""
