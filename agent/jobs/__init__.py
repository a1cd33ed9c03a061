"""Work that needs no running campaign: fits, ensembles, rehearsals, training and examples."""
