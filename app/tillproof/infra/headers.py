"""Reading and combining HTTP headers."""

from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def merged(base: Mapping[str, str], over: Mapping[str, str]) -> dict[str, str]:
    """Both, with `over` winning where two names are the same apart from case."""
    replaced = {name.lower() for name in over}
    return {name: it for name, it in base.items() if name.lower() not in replaced} | dict(over)


def seconds_until(http_date: str, now: datetime) -> float | None:
    """0 for a date that has passed, and None for what is not a date."""
    try:
        moment = parsedate_to_datetime(http_date)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds())
    except (ValueError, OverflowError):
        return None


def retry_after_seconds(headers: Mapping[str, str]) -> float | None:
    text = headers.get("Retry-After", "").strip()
    if text.isascii() and text.replace(".", "", 1).isdigit():
        return float(text)
    return seconds_until(text, datetime.now(UTC))


def download_headers(name: str) -> dict[str, str]:
    """`name` must be plain: it is not escaped."""
    return {
        "Content-Disposition": f'attachment; filename="{name}"',
        # Should a browser show a file rather than save it, the file can do nothing on our site.
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
