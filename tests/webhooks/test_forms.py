"""The pages, over plain HTTP."""

from starlette.responses import Response

from tests.harness.people import words

HOME = "/settings/webhooks"
HOSTILE = '<img src=x onerror="alert(1)">{{7*7}}'


def test_a_refused_form_comes_back_as_typed(org, person):
    refused = person(org).submit(HOME, {"url": "example.com", "description": HOSTILE})
    assert refused.status_code == 422
    assert "must start with http" in words(refused)
    assert "Choose at least one event" in words(refused)
    assert 'value="example.com"' in refused.text
    assert "<img src=x" not in refused.text


def test_editing_keeps_the_url_unless_a_new_one_is_given(org, person, endpoint):
    hook, owner = endpoint(description="Old"), person(org)
    edit = f"/settings{hook.path}/edit"
    assert "made-up-token" not in owner.open(edit).text
    assert owner.submit(edit, {"url": "\x00", "events": "nothing"}).status_code == 422
    owner.submit(edit, {"url": "", "description": "", "format": "slack", "events": "run.amended"})
    state = hook.state()
    assert (state["description"], state["events"]) == (None, ["run.amended"])
    owner.submit(f"/settings{hook.path}/test")
    assert (hook.wait_for().path, "blocks" in hook.requests[0].json) == (hook.PATH, True)


def test_a_viewer_reads_the_log_as_text_and_is_offered_no_change(org, person, endpoint):
    hook = endpoint(description=HOSTILE)
    hook.answer = Response(f"{HOSTILE}\x00\r\nCannot POST {hook.PATH}".encode() + b"\xff", 404)
    (tried,) = hook.tried(hook.send_test())["tries"]
    assert tried["excerpt"] == f"{HOSTILE} Cannot POST /…\ufffd"
    viewer = person(org, "viewer")
    for page in (viewer.open(HOME), viewer.open(f"/settings{hook.path}")):
        assert HOSTILE in words(page)
        assert "<img src=x" not in page.text
        assert f'action="{HOME}' not in page.text
    assert tried["excerpt"] in words(page)
    assert "data-live" in page.text
    assert "None failed" in words(viewer.open(f"/settings{hook.path}?status=failed"))
    assert viewer.open(f"/settings{hook.path}?status=%00&cursor=1").status_code == 422
