"""The calculations behind the audits: which rivals of a rule survive the evidence."""
