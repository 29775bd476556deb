"""Training, evaluating and switching models."""
