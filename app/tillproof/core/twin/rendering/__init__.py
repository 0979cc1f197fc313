"""From records to the JSON of an API version."""
