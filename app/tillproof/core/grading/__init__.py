"""From an answer key and evidence to checks, a verdict and a price."""
