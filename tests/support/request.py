"""A request to a model, as a script sees it."""

import time
from dataclasses import dataclass, field


@dataclass
class Request:
    body: dict
    headers: dict
    path: str
    arrived: float = field(default_factory=time.monotonic)
    batch: str | None = None  # the id of the batch that it came in

    @property
    def model(self):
        return self.body.get("model")

    @property
    def is_anthropic(self):
        return self.path.endswith("/messages")

    @property
    def is_responses(self):
        return self.path.endswith("/responses")

    @property
    def text(self):
        """Everything that the model was given to read."""
        if self.is_responses:
            parts = [self.body.get("instructions"), self.body.get("input")]
        else:
            parts = [self.body.get("system"), *(message.get("content") for message in self.body["messages"])]
        return "\n".join(_flatten(part) for part in parts if part)

    @property
    def schema(self):
        if self.is_responses:
            return self.body.get("text", {}).get("format", {}).get("schema")
        if not self.is_anthropic:
            return self.body.get("response_format", {}).get("json_schema", {}).get("schema")
        native = self.body.get("output_format") or self.body.get("output_config", {}).get("format")
        return native["schema"] if native else self.verdict_tool

    @property
    def verdict_tool(self):
        """For a model with no structured output of its own, litellm sends the schema as a tool."""
        tools = self.body.get("tools", [])
        return next((tool["input_schema"] for tool in tools if tool.get("name") == "json_tool_call"), None)


def _flatten(content):
    if isinstance(content, str):
        return content
    return "\n".join(_flatten(block.get("text") or block.get("content") or "") for block in content)
