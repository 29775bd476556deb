"""Bringing recordings into the library."""
