"""Boolean models as .bnet, AEON, SBML-qual and graphs."""
