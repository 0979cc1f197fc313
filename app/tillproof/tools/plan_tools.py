"""The tools that change a subscription's plan, its trial, or whether it is billed."""

from tillproof.core.evidence.actions import PREVIEW_PATH
from tillproof.tools import views
from tillproof.tools.parameters import KEYED, PAGE, PAGED, SUBSCRIPTION, timestamp
from tillproof.tools.tool import Parameter, Tool

_SUBSCRIPTION_PATH = "/v1/subscriptions/{subscription}"
_SCHEDULE_PATH = "/v1/subscription_schedules/{schedule}"
_SCHEDULE = {"schedule": Parameter(about="The schedule's id (sub_sched_…).", required=True)}


def _time(about: str, sent_as: str | None = None, *, required: bool = False) -> Parameter:
    return Parameter(
        about=f"{about} ISO 8601.", sent_as=sent_as, required=required, convert=timestamp
    )


def _change(within: str = "") -> dict[str, Parameter]:
    """A change to one item. A preview takes the same parameters, `within` another."""

    def named(first: str, rest: str = "") -> str:
        return f"{within}[{first}]{rest}" if within else f"{first}{rest}"

    return {
        **SUBSCRIPTION,
        "item": Parameter(
            about="The id (si_…) of the item whose price is replaced. Left out, an item is added.",
            sent_as=named("items", "[0][id]"),
        ),
        "price": Parameter(
            about="The new price's id (price_…).",
            required=True,
            sent_as=named("items", "[0][price]"),
        ),
        "quantity": Parameter(
            about="Default: 1.", type="integer", sent_as=named("items", "[0][quantity]")
        ),
        "proration_behavior": Parameter(
            about="The difference for the rest of the period goes on the next invoice "
            "(create_prorations, the default), is invoiced now (always_invoice), or is dropped "
            "(none).",
            choices=("create_prorations", "always_invoice", "none"),
            sent_as=named("proration_behavior"),
        ),
        "proration_date": _time("When to prorate from. Default: now.", named("proration_date")),
    }


_CHANGES = (
    Tool(
        name="list_plans",
        description="List the prices that are on sale.",
        method="GET",
        path="/v1/prices",
        parameters=PAGED,
        defaults=PAGE,
        fixed={"type": "recurring"},
        view=views.page_of(views.plan),
    ),
    Tool(
        name="preview_plan_change",
        description="Show the next invoice as change_plan would leave it. Changes nothing.",
        method="POST",
        path=PREVIEW_PATH,
        parameters=_change("subscription_details"),
        view=views.preview,
    ),
    Tool(
        name="change_plan",
        description="Change a subscription's price at once. A price with another interval starts "
        "a new period, which is billed now.",
        method="POST",
        path=_SUBSCRIPTION_PATH,
        parameters=_change() | KEYED,
        view=views.subscription,
    ),
)

_SCHEDULES = (
    Tool(
        name="create_schedule",
        description="Give a subscription a schedule, which schedule_plan_change needs. It has one "
        "phase: the current period at the current price.",
        method="POST",
        path="/v1/subscription_schedules",
        parameters={
            "subscription": Parameter(
                about="The subscription's id (sub_…).", required=True, sent_as="from_subscription"
            ),
            **KEYED,
        },
        view=views.schedule,
    ),
    Tool(
        name="get_schedule",
        description="Get a schedule and its phases.",
        method="GET",
        path=_SCHEDULE_PATH,
        parameters=_SCHEDULE,
        view=views.schedule,
    ),
    Tool(
        name="schedule_plan_change",
        description="Set a schedule to two phases: the current price until a given time, and a "
        "new price from then on.",
        method="POST",
        path=_SCHEDULE_PATH,
        parameters={
            **_SCHEDULE,
            "current_price": Parameter(
                about="The current phase's price (price_…).",
                required=True,
                sent_as="phases[0][items][0][price]",
            ),
            "current_start": _time(
                "The current phase's start_date.", "phases[0][start_date]", required=True
            ),
            "trial_end": _time(
                "The current phase's trial_end, if it has one.", "phases[0][trial_end]"
            ),
            "price": Parameter(
                about="The new price's id (price_…).",
                required=True,
                sent_as="phases[1][items][0][price]",
            ),
            "starts_at": _time("When the new price begins.", "phases[0][end_date]", required=True),
            **KEYED,
        },
        view=views.schedule,
    ),
    Tool(
        name="release_schedule",
        description="Drop a schedule and its later phases. The subscription goes on as it is.",
        method="POST",
        path=f"{_SCHEDULE_PATH}/release",
        parameters=_SCHEDULE | KEYED,
        fixed={"preserve_cancel_date": "true"},
        view=views.schedule,
    ),
)

_FREE_TIME = (
    Tool(
        name="set_trial_end",
        description="Start or extend a free trial, so that a subscription next bills at that time.",
        method="POST",
        path=_SUBSCRIPTION_PATH,
        parameters={**SUBSCRIPTION, "trial_end": _time("When it ends.", required=True), **KEYED},
        fixed={"proration_behavior": "none"},
        view=views.subscription,
    ),
    Tool(
        name="pause_billing",
        description="Void a subscription's renewal invoices for a time. It stays active.",
        method="POST",
        path=_SUBSCRIPTION_PATH,
        parameters={
            **SUBSCRIPTION,
            "resumes_at": _time(
                "When billing resumes, if by itself.", "pause_collection[resumes_at]"
            ),
            **KEYED,
        },
        fixed={"pause_collection[behavior]": "void"},
        view=views.subscription,
    ),
    Tool(
        name="resume_billing",
        description="End a pause in billing.",
        method="POST",
        path=_SUBSCRIPTION_PATH,
        parameters=SUBSCRIPTION | KEYED,
        fixed={"pause_collection": ""},
        view=views.subscription,
    ),
)

PLAN_TOOLS = (*_CHANGES, *_SCHEDULES, *_FREE_TIME)
