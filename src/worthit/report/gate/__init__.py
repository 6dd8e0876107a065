"""The result of the regression gate, for a run and for the diff of two."""
