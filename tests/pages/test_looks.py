from tests.harness.looks import serious_findings


def test_a_page_that_cannot_be_used_would_be_noticed(visitor):
    visitor.goto("/sign-in")
    visitor.locator("main").evaluate("main => main.append(document.createElement('button'))")
    visitor.locator("h1").evaluate("h1 => { h1.style.color = '#eee' }")

    assert [rule for rule, _ in serious_findings(visitor)] == ["button-name", "color-contrast"]
