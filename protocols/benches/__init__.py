"""Which experiments an oracle can carry out."""
