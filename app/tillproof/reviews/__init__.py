"""Advisory checks on replies, and the queue in which people decide on their flags."""
