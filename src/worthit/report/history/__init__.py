"""Reports across a home's runs."""
