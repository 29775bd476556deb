"""Kumar et al."""
