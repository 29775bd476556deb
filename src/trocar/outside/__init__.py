"""Telling views from inside the patient from those of the room, by how tissue looks."""
