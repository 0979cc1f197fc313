"""The AI Test Architect: a model drafts a rulebook and scenarios for people to approve."""
