"""Calls to the system around an agent: to mirror the starting data, and to approve refunds."""
