"""Named users, their invitations and tokens, and the two shared addresses."""
