"""Organisations, their people, API keys and sign-in."""
