"""What a reply says that it used of a provider's own tools, which are billed beside its tokens."""

from collections.abc import Iterator, Mapping
from typing import Any

from worthit.models.price_list import search_usd

_FILE_SEARCH_USD = {"openai": 0.0025}
_FREE_REQUESTS = ("web_fetch_requests", "tool_search_requests")
# These are billed by the container or by the image, at a rate that no reply shows.
_UNPRICED_ITEMS = ("code_interpreter_call", "image_generation_call")
_UNPRICED_COUNTS = ("num_sources_used", "num_server_side_tools_used")
_ALWAYS_SEARCHING = ("search-preview", "search-api", "perplexity/sonar")


def tool_fees(
    model: str, entry: dict[str, Any], usage: Any, body: Mapping[str, Any], request: Any
) -> Iterator[float | None]:
    """Each fee in USD, or None for one that can't be priced. `entry` is the model's in litellm's list."""
    counts = body["usage"] if isinstance(body.get("usage"), dict) else {}
    requests = dict(counts.get("server_tool_use") or getattr(usage, "server_tool_use", None) or {})
    items = [item for item in _objects(body.get("output")) if item.get("status") != "failed"]
    details = getattr(usage, "prompt_tokens_details", None)

    grounded = getattr(details, "web_search_requests", None) or 0
    searches = max(
        requests.pop("web_search_requests", None) or 0,
        sum(map(_is_search, items)),
        grounded if entry.get("web_search_billing_unit") == "per_query" else min(1, grounded),
        any(name in model for name in _ALWAYS_SEARCHING),
    )
    if searches:
        yield _times(searches, search_usd(entry, _search_size(request)))
    if maps := getattr(details, "google_maps_grounding_requests", None):
        yield _times(maps, entry.get("google_maps_grounding_cost_per_query"))
    for item in items:
        if item.get("type") == "file_search_call":
            yield _FILE_SEARCH_USD.get(entry.get("litellm_provider", ""))
        elif item.get("type") in _UNPRICED_ITEMS or "container_id" in str(item.get("environment")):
            yield None
    tools = [
        str(block.get("name")) for block in _objects(body.get("content")) if block.get("type") == "server_tool_use"
    ]
    others = [count for name, count in requests.items() if name not in _FREE_REQUESTS]
    if any([*others, *map(counts.get, _UNPRICED_COUNTS), *("code_execution" in name for name in tools)]):
        yield None


def _is_search(item: Mapping[str, Any]) -> bool:
    """Opening a page, or looking for something in one, is free."""
    return item.get("type") == "web_search_call" and (item.get("action") or {}).get("type", "search") == "search"


def _search_size(request: Any) -> str:
    options = _objects([request.get("web_search_options"), *(request.get("tools") or ())])
    return next(filter(None, (option.get("search_context_size") for option in options)), "medium")


def _times(count: int, usd: float | None) -> float | None:
    return usd and count * usd


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
