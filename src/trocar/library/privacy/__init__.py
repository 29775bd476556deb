"""What is hidden of each case: out-of-body views, burnt-in text, insets and drawn boxes."""
