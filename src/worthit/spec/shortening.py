"""Shortens a long text. Its end stays, since that is where an answer or an error usually is."""

GAP = "\n[… the middle is left out …]\n"


def shortened(text: str, limit: int, gap: str = GAP) -> str:
    """The beginning and the end, in at most `limit` characters with the gap."""
    if len(text) <= limit:
        return text
    head = (limit - len(gap)) // 2
    return text[:head] + gap + text[head + len(gap) - limit :]
