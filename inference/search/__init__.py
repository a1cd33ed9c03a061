"""Proposers: finding the rules that fit, the likeliest first."""
