"""The agents under test, and their rulebooks."""
