"""Searching by example."""
