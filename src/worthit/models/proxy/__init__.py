"""A server on loopback that stands in for the providers, so that an agent's calls pass through the gateway."""
