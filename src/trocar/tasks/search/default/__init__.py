"""The default search recipe."""
