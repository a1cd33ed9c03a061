"""Instructions for liquid handlers, and an oracle that drives one."""
