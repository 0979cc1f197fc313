"""The web process: the API, the pages and the sandboxes behind one port."""
