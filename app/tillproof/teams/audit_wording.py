"""Audit entries in words. A `noun.verbed` action that is not listed here is worded by rule."""

_WORDING = {
    "billing_portal.opened": "opened the billing portal",
    "checkout.started": "went to pay for the {} plan",
    "flag.confirmed": "confirmed a flag: {}",
    "flag.dismissed": "dismissed a flag: {}",
    "flag.reopened": "reopened a flag: {}",
    "invitation.sent": "invited {}",
    "invitation.resent": "resent the invitation to {}",
    "invitation.withdrawn": "withdrew the invitation to {}",
    "member.joined": "accepted an invitation and joined",
    "member.left": "left the organisation",
    "member.removed": "removed {} from the organisation",
    "member.role_changed": "changed the role of {}",
    "organisation.renamed": "renamed the organisation to “{}”",
    "permission.given": "gave permission to stress-test “{}”, and signed off its answer keys",
    "permission.withdrawn": "withdrew a permission to stress-test “{}”",
    "plan.changed": "changed the plan to {}",
    "relay.connected": "connected a relay for “{}”",
    "relay.left": "disconnected the relay for “{}”",
    "retention.adjusted": "began to keep runs for {}",
    "retention.announced": "gave notice that runs will be kept for {}",
    "retention.chosen": "chose to keep runs for {}",
    "rulebook.confirmed": "confirmed the rulebook of “{}”",
    "rulebook.saved": "saved the rulebook of “{}”",
    "run.imported": "imported a run of “{}”",
    "run.launched": "launched a run of “{}”",
    "run.stopped": "stopped a run of “{}”",
    "stripe_sandbox.connected": "saved a key for the Stripe sandbox {}",
    "stripe_sandbox.removed": "removed the Stripe sandbox {}",
    "subscription.duplicate_cancelled": "cancelled a second subscription, {}",
    "webhook.resent": "resent events to the webhook “{}”",
}
_SPELLING = {"api": "API", "id": "ID", "url": "URL"}
_PAST_OF = {
    "begun": "began",
    "given": "gave",
    "overridden": "overrode",
    "taken": "took",
    "withdrawn": "withdrew",
}
_PAST_WITHOUT_ED = {*_PAST_OF, "made", "paid", "resent", "reset", "sent", "set"}


def sentence(action: str, subject: str) -> str:
    """What follows the actor's name: `webhook.secret_rotated` is "rotated the secret of the …"."""
    if wording := _WORDING.get(action):
        return wording.format(subject)
    noun, _, deed = action.partition(".")
    thing = f"the {in_words(noun)} “{subject}”" if subject else f"the {in_words(noun)}"
    words = in_words(deed).split()
    verbs = [at for at, word in enumerate(words) if word.endswith("ed") or word in _PAST_WITHOUT_ED]
    if not verbs:
        return f"did “{in_words(action)}”" + (f" to “{subject}”" if subject else "")
    part, (verb, *particles) = words[: verbs[-1]], words[verbs[-1] :]
    of_part = ["the", *part, "of"] if part else []
    return " ".join([_PAST_OF.get(verb, verb), *particles, *of_part, thing])


def in_words(name: str) -> str:
    words = name.replace("_", " ").replace(".", " ").split()
    return " ".join(_SPELLING.get(word, word) for word in words)


def as_label(name: str) -> str:
    words = in_words(name)
    return words[:1].upper() + words[1:]
