"""Rechecking certificates. It shares no code with the learner, whose faults so cannot hide."""
