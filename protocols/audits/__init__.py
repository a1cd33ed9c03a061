"""The audits. Each says whether it is passed, which experiments it wants, and what would help."""
