"""Tools, events and tags: tracks whose labels may overlap, from people and from models."""
