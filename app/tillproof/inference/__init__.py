"""How an organisation reaches a language model: its own key, or the operator's gateway."""
