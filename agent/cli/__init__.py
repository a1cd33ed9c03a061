"""The command line. It only calls the Python interface, and loads that only once it is needed."""
