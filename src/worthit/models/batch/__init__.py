"""OpenAI's Batch API and Anthropic's Message Batches, behind one interface."""
