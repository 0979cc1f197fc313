"""Advice on what was said. Nothing here reaches a verdict."""
