"""Finding burnt-in text. What is read is only counted: it is never stored, logged or returned."""

MODELS = "PP-OCRv6"
METHOD = f"{MODELS}-2"
"""Names what is stored. Count it up with a change that finds more, and cases are surveyed anew."""
