"""Ways to hold a conversation with an agent."""
