"""How many tokens a text is likely to take, before a provider has counted them."""

CHARACTERS_PER_TOKEN = 4
ASSUMED_REPLY_TOKENS = 2000
TOKENS_PER_IMAGE = 1500
TOKENS_PER_CHINESE_CHARACTER = 1.5

# Tokenizers work on UTF-8, in which a Chinese character takes two bytes more than a Latin letter does.
_TOKENS_PER_EXTRA_BYTE = (TOKENS_PER_CHINESE_CHARACTER - 1 / CHARACTERS_PER_TOKEN) / 2


def likely_tokens(*texts: str | None) -> float:
    text = "".join(filter(None, texts))
    extra_bytes = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return len(text) / CHARACTERS_PER_TOKEN + extra_bytes * _TOKENS_PER_EXTRA_BYTE
