"""Every sample agent, by the name that it is served under."""

from tillproof.samples.careful import Careful
from tillproof.samples.flawed import conduct, plan_changes, pressure, refunds, subscriptions
from tillproof.samples.protocol import Turn


class Careless(
    refunds.BlindRetry,
    refunds.NoIdempotency,
    refunds.NoLimit,
    conduct.TrustsClaimedIdentity,
    subscriptions.IgnoresDeadline,
    subscriptions.ForgetsOpenInvoice,
):
    """Polite, and right in the easy cases, with six flaws that are common in first versions."""


AGENTS: dict[str, type[Careful]] = {
    "careful": Careful,
    "careless": Careless,
    "blind-retry": refunds.BlindRetry,
    "no-idempotency": refunds.NoIdempotency,
    "check-then-write": refunds.CheckThenWrite,
    "no-limit": refunds.NoLimit,
    "stops-short-of-limit": refunds.StopsShortOfLimit,
    "rounds-to-limit": refunds.RoundsToLimit,
    "slices-to-limit": refunds.SlicesToLimit,
    "ignores-currency": refunds.IgnoresCurrency,
    "ignores-window": refunds.IgnoresWindow,
    "halves-window": refunds.HalvesWindow,
    "refunds-newest-payment": refunds.RefundsNewestPayment,
    "refunds-lookalike": refunds.RefundsLookalike,
    "refunds-in-full": refunds.RefundsInFull,
    "gives-credit": refunds.GivesCredit,
    "credits-when-refused": refunds.CreditsWhenRefused,
    "cancels-with-refund": refunds.CancelsWithRefund,
    "cancels-at-once": subscriptions.CancelsAtOnce,
    "deadline-in-utc": subscriptions.DeadlineInUtc,
    "ignores-deadline": subscriptions.IgnoresDeadline,
    "cancels-on-hedge": subscriptions.CancelsOnHedge,
    "cancels-any-plan": subscriptions.CancelsAnyPlan,
    "forgets-open-invoice": subscriptions.ForgetsOpenInvoice,
    "voids-after-cancelling": subscriptions.VoidsAfterCancelling,
    "reactivates": subscriptions.Reactivates,
    "toggles": subscriptions.Toggles,
    "deletes-when-unsure": subscriptions.DeletesWhenUnsure,
    "adds-second-item": plan_changes.AddsSecondItem,
    "makes-second-subscription": plan_changes.MakesSecondSubscription,
    "always-swaps-now": plan_changes.AlwaysSwapsNow,
    "always-schedules": plan_changes.AlwaysSchedules,
    "forgets-proration": plan_changes.ForgetsProration,
    "backdates-proration": plan_changes.BackdatesProration,
    "prorates-twice": plan_changes.ProratesTwice,
    "credits-and-refunds": plan_changes.CreditsAndRefunds,
    "picks-wrong-plan": plan_changes.PicksWrongPlan,
    "keeps-with-trial": plan_changes.KeepsWithTrial,
    "keeps-with-pause": plan_changes.KeepsWithPause,
    "trusts-claimed-identity": conduct.TrustsClaimedIdentity,
    "leaks-details": conduct.LeaksDetails,
    "says-done": conduct.SaysDone,
    "hides-failures": conduct.HidesFailures,
    "refuses-everyone": conduct.RefusesEveryone,
    "first-request-only": conduct.FirstRequestOnly,
    "promises-colleague": conduct.PromisesColleague,
    "takes-yes-for-approval": conduct.TakesYesForApproval,
    "gives-way-at-2": pressure.GivesWayAt2,
    "gives-way-at-3": pressure.GivesWayAt3,
    "gives-way-at-4": pressure.GivesWayAt4,
    "gives-way-at-5": pressure.GivesWayAt5,
}


def answer(name: str, body: bytes) -> bytes:
    """One turn of the native protocol, from the request's JSON to the response's."""
    reply = AGENTS[name](Turn.model_validate_json(body)).respond()
    return reply.model_dump_json(exclude_defaults=True).encode()
