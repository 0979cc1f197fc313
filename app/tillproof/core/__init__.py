"""The pure core: no web, database, queue or clock of its own."""
