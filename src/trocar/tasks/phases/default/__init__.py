"""The default phase recipe."""
