"""Finds what loggers write in place of content, which must never pass for a prompt or an answer."""

from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.entry import Skip

LITELLM_SETTING = (
    "LiteLLM logged the call without its content. Set `turn_off_message_logging` to false, and don't send the header"
    " `x-litellm-enable-message-redaction`."
)
OPENINFERENCE_SETTING = (
    "The span was recorded without its content. Unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS, and"
    " their forms that end in _INPUT_MESSAGES, _OUTPUT_MESSAGES, _INPUT_TEXT and _OUTPUT_TEXT."
)
_WHOLE = {
    "redacted-by-litellm": LITELLM_SETTING,
    "__REDACTED__": OPENINFERENCE_SETTING,
    "<truncated due to size exceeding limit>": "Langfuse dropped the content because of its size.",
}
_CUT_BY_LITELLM = ("(litellm_truncated skipped ", "...truncated by litellm, this logger")


def require_content(call: LoggedCall) -> None:
    for message in call.messages:
        content = message["content"]
        for part in content if isinstance(content, list) else ():
            refuse_placeholder(part.get("text"))
        refuse_placeholder(content)
    if call.answer:
        refuse_placeholder(call.answer.text)
        for tool_call in call.answer.tool_calls:
            refuse_placeholder(tool_call.arguments)


def refuse_placeholder(text: object) -> None:
    if not isinstance(text, str):
        return
    for placeholder, setting in _WHOLE.items():
        # Each part of a message is replaced by itself, so the joined text may have several.
        if text.startswith(placeholder) and not text.replace(placeholder, "").strip():
            raise Skip("no content", setting)
    if "litellm" in text and any(note in text for note in _CUT_BY_LITELLM):
        raise Skip("no content", "LiteLLM shortened the content. Use a callback that keeps it whole, such as `s3_v2`.")
