"""The commands that a CI job uses.

They know the server only through its REST API, and need no library but httpx, so that they start
quickly and the GitHub Action installs little.
"""
