"""`tillproof demo`: two sample agents, tested through the same API that anyone else would use."""
