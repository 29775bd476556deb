"""Time remaining: how long an operation has yet to run, from the phases recognised so far."""
