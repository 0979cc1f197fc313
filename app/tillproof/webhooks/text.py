def one_line(text: str, limit: int) -> str:
    """Anyone's text as at most `limit` printable characters, which Postgres and JSON can hold."""
    printable = "".join(it if it.isprintable() else " " for it in text[: limit * 10])
    line = " ".join(printable.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
