"""A search for the cheapest set-up that is as good as the baseline."""
