"""Access control: the roles, their tokens, and what each role may see."""
