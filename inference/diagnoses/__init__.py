"""Naming the faults of a bench: their cause, the genes and the wells, and the remedy."""
