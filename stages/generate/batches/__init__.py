"""The rounds of a run with batches, and the life of each batch."""
