"""Loading, fingerprinting and calling the functions that users write."""
