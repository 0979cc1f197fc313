from tillproof.core.phrasing import clipped


def one_line(text: str, limit: int) -> str:
    """Anyone's text as at most `limit` printable characters, which Postgres and JSON can hold."""
    printable = "".join(it if it.isprintable() else " " for it in text[: limit * 10])
    return clipped(" ".join(printable.split()), limit)
