"""The live page, its JSON API and the static report. They only call `Campaign`."""
