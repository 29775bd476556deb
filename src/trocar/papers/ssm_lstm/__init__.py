"""Ban et al."""
