"""The search for the many clause models that explain endpoints, after MC-Boomer."""
