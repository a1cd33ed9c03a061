"""From observations to weighted evidence about each gene's rule."""
