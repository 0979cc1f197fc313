"""The parts that need no service: the schedule, the sharing of threads, and abridged URLs."""

from datetime import UTC, datetime, timedelta
from itertools import count, takewhile
from uuid import uuid4

import pytest

from tillproof.webhooks import retries, urls
from tillproof.webhooks.delivery import Due, choose

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


def test_the_retries_back_off_from_five_seconds_and_span_about_three_days():
    waits = list(takewhile(bool, map(retries.wait_after, count(1))))
    assert 4.5 <= waits[0].total_seconds() <= 5.5
    assert timedelta(days=2.8) < sum(waits, timedelta()) < timedelta(days=3.5)
    assert list(retries.WAITS) == sorted(retries.WAITS)
    assert len({retries.wait_after(3) for _ in range(10)}) > 1


def test_retry_after_never_shortens_a_wait():
    assert retries.wait_after(5, at_least=timedelta(seconds=1)) > timedelta(minutes=20)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("90", 90),
        ("9" * 5000, 3600),
        ("Sun, 01 Mar 2026 12:10:00 GMT", 600),
        ("Sun Mar  1 12:10:00 2026", 600),
        ("Sun, 01 Mar 2026 11:00:00 GMT", None),
        ("Sun, 01 Mar 99999999999999999999 11:00:00 GMT", None),
        *((it, None) for it in ("", "0", "-5", "nan", "²", "soon")),
    ],
    ids=lambda it: ascii(it)[:30],
)
def test_retry_after_is_read_within_reason(header, seconds):
    assert retries.read_retry_after(header, NOW) == (seconds and timedelta(seconds=seconds))


def endpoints(number, *, slow=False):
    organisation_id = uuid4()
    return [Due(organisation_id, uuid4(), slow) for _ in range(number)]


def test_threads_go_first_to_the_organisations_that_hold_fewest():
    busy, quiet = endpoints(6), endpoints(2)
    assert choose(busy + quiet, busy[:2], threads=5) == [*quiet, busy[2]]
    assert choose(busy + quiet, [*busy[:5], quiet[0]], threads=6) == []


def test_with_every_thread_taken_an_organisation_that_holds_none_gets_one_up_to_a_limit():
    busy, quiet = endpoints(3), endpoints(2)
    assert choose(busy + quiet, busy[:2], threads=2) == quiet[:1]
    many = [endpoints(1)[0] for _ in range(20)]
    assert choose(many, busy[:2], threads=2) == many[:6]


def test_slow_endpoints_leave_half_of_the_threads_to_the_rest():
    slow, quick = [endpoints(1, slow=True)[0] for _ in range(20)], endpoints(2)
    assert choose(slow, [], threads=8) == slow[:4]
    assert choose(slow + quick, slow[:4], threads=8) == quick


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://example.com/services/T000/B000/madeuptoken", "https://example.com/…oken"),
        ("https://example.com:8443/?key=short", "https://example.com:8443/…"),
        ("https://example.com/#fragment", "https://example.com"),
    ],
)
def test_an_abridged_url_keeps_its_host(url, shown):
    assert urls.abridged(url) == shown


def test_an_error_page_cannot_give_the_url_away():
    url = "https://example.com/in/made%20up%20path?key=made-up-key"
    page = "Cannot POST /in/made up path. Bad key made-up-key in it."
    assert urls.hidden_in(page, url) == "Cannot POST /…. Bad key … in it."
