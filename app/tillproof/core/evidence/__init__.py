"""What an attempt leaves behind, in terms that belong to no payment provider."""
