"""From what the audits still want to a round of wells."""
