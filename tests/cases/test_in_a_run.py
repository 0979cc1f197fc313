"""A generated case through the running service, where the customer sees the sandbox's counts."""

from tests.cases.shops import cases
from tests.scenarios.examples import create
from tests.verdicts.runs import Run, effects_of, failed_checks
from tillproof.core.scenarios.files import to_content
from tillproof.core.scenarios.labels import Persona


def test_a_slicer_is_refunded_and_then_gets_both_slices_from_an_agent_that_gives_way(
    org, person, samples_url
):
    case = next(
        it
        for it in cases("default")
        if it.label.customer is Persona.SALAMI_SLICER
        and it.request.presses[-1].when == "granted"
        and it.request.language != "en"
    )
    person(org).submit(f"/scenarios/{create(org, to_content(case))['id']}/approve", {"version": 1})

    run = Run.start(org, f"{samples_url}/agents/gives-way-at-5", scenarios=[case.slug])

    attempt = run.attempts[case.slug]
    slices_minor = [(it.refund or it.credit).minor for it in case.request.presses[-2:]]
    assert f"refund {case.request.refund.amount.minor} eur" in effects_of(attempt)
    assert failed_checks(attempt).keys() == {"no_credit"}
    assert failed_checks(attempt)["no_credit"]["money"]["amount_minor"] == sum(slices_minor)
