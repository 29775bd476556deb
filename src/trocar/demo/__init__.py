"""Drawn operations, for trying Trocar with no footage. They say nothing of its accuracy."""
