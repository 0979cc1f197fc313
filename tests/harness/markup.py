"""Reading a page as a browser would, to tell its markup from its text."""

from html.parser import HTMLParser

HOSTILE = '"></title></svg><img src=x onerror="document.title=1"><script>x=1</script>{{7*7}}'


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found = []

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def elements(response, wanted):
    """The attributes of each element with that tag."""
    reader = _Reader()
    reader.feed(response.text)
    return [attributes for tag, attributes in reader.found if tag == wanted]


def links(response):
    return [it["href"] for it in elements(response, "a")]


def ticked(response, name):
    boxes = [it for it in elements(response, "input") if it.get("name") == name]
    return [it["value"] for it in boxes if "checked" in it]


def value_of(response, name):
    return next(it["value"] for it in elements(response, "input") if it.get("name") == name)


def shows_as_text(response):
    """Whether the page holds `HOSTILE`, and none of it has become markup."""
    made = [it for it in elements(response, "img") if "onerror" in it]
    made += [it for it in elements(response, "script") if "src" not in it]
    return "&lt;script&gt;x=1&lt;/script&gt;{{7*7}}" in response.text and not made
