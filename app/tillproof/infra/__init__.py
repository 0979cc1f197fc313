"""Settings, the database, the queue, secrets and the one way out to the network."""
