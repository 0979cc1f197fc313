"""The landing page, and the overview with its first-run guide."""
