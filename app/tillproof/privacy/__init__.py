"""Exporting and deleting an organisation."""
