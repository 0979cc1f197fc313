import pytest
from pydantic import TypeAdapter, ValidationError

from tillproof.infra.fields import Email
from tillproof.infra.pages import own_path


@pytest.mark.parametrize(
    ("typed", "stored"),
    [(" Ana@Example.COM ", "ana@example.com"), ("a+b@bücher.example", "a+b@xn--bcher-kva.example")],
)
def test_an_address_has_one_spelling(typed, stored):
    assert TypeAdapter(Email).validate_python(typed) == stored


@pytest.mark.parametrize(
    "typed",
    ["ana", "ana@", "a@b@example.com", "Ana <a@example.com>", "a@example.com, b@example.com"],
)
def test_anything_but_one_address_is_refused(typed):
    with pytest.raises(ValidationError, match="one email address"):
        TypeAdapter(Email).validate_python(typed)


@pytest.mark.parametrize(
    "wanted", ["//example.com", "/\\example.com", "/\t/example.com", "https://example.com", ""]
)
def test_no_redirect_leaves_the_site(wanted):
    assert own_path(wanted, otherwise="/overview") == "/overview"
    assert own_path("/runs?verdict=FAIL", otherwise="/overview") == "/runs?verdict=FAIL"
