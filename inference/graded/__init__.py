"""Rules, edges and predictions from endpoint levels that need not be two clean peaks."""
