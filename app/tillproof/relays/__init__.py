"""Carrying calls to an agent that only the caller's own machine can reach."""
