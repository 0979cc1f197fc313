"""What every reader of a run on a connected sandbox is told."""


def caveat(unstaged: int) -> str:
    seen = (
        "This run was on a connected Stripe sandbox, where only what changed can be seen. A "
        "forbidden write that Stripe refused, a read and an idempotent replay leave no trace "
        "there, so the built-in sandbox could fail an agent that passes here."
    )
    some = "1 scenario was" if unstaged == 1 else f"{unstaged:,} scenarios were"
    return f"{seen} {some} skipped as impossible to stage there." if unstaged else seen
