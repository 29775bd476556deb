"""What Trocar learns to do. A task is a folder here and an entry in `registry.py`."""
