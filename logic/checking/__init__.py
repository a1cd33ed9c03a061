"""Testing the rules of a model against recorded experiments, and repairing them."""
