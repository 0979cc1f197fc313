"""The scenarios that can be run, and their named lists."""
