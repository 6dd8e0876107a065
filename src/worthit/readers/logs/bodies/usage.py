"""Token counts, as providers report them."""

from typing import Any

from worthit.models.reply import Usage
from worthit.readers.logs.values import Json, as_count, as_object, first


def read_usage(usage: Json) -> Usage | None:
    given = as_object(first(usage, "prompt_tokens_details", "input_tokens_details"))
    written = as_object(first(usage, "completion_tokens_details", "output_tokens_details"))
    read_apart, written_apart = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    input_tokens = as_count(first(usage, "prompt_tokens", "input_tokens"))
    if input_tokens is not None and usage.get("prompt_tokens") is None and not given:
        # Anthropic counts the cache apart from the input.
        input_tokens += (as_count(read_apart) or 0) + (as_count(written_apart) or 0)
    output_tokens = as_count(first(usage, "completion_tokens", "output_tokens"))
    if input_tokens and output_tokens is not None and "prompt_tokens" in usage:
        # Some providers, such as xAI and Gemini, count reasoning only in the total.
        output_tokens = max(output_tokens, (as_count(usage.get("total_tokens")) or 0) - input_tokens)
    return counted(
        input_tokens,
        output_tokens,
        cached=given.get("cached_tokens") or read_apart or usage.get("prompt_cache_hit_tokens"),
        cache_write=given.get("cache_write_tokens") or given.get("cache_creation_tokens") or written_apart,
        reasoning=first(written, "reasoning_tokens", "thinking_tokens"),
    )


def counted(input: Any, output: Any, *, cached: Any = 0, cache_write: Any = 0, reasoning: Any = 0) -> Usage | None:
    """None if the input or the output was not counted. Loggers write 0 for an input that they didn't count."""
    input_tokens, output_tokens = as_count(input), as_count(output)
    if not input_tokens or output_tokens is None:
        return None
    reads, writes = as_count(cached) or 0, as_count(cache_write) or 0
    if reads + writes > input_tokens:  # Then the cache was counted apart.
        input_tokens += reads + writes
    return Usage(input_tokens, output_tokens, reads, writes, as_count(reasoning) or 0)
