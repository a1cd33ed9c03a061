"""Where a network settles when its genes update one at a time, in any order."""
