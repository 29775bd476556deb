"""Saving and restoring what cannot be recomputed."""
