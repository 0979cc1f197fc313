"""Text that would break out of an element or an attribute, and a check that it has not."""

from html.parser import HTMLParser

MARKUP = "'\"></title><x-out x-out=1>{{7*707}}"


def broke_out(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.extend([tag, *dict(attributes)])
    parser.feed(page)
    return any("x-out" in name for name in found) or ">4949" in page or "&gt;4949" in page
