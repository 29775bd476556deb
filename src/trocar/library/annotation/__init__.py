"""People's work: labels, fields, notes and collections."""
