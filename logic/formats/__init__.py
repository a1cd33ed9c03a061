"""Reading and writing files: models, tables, priors and ensemble problems."""
