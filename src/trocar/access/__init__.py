"""Access control: passwords, sessions, and what each role may see."""
