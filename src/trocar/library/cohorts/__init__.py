"""Comparing cases, and reporting on them."""
