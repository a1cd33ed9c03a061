"""The experiments of Phua and Ten's ABLE paper. Their figures are quoted beside ours."""
