"""Runs and their attempts: launching, executing, recovering and reporting them."""
