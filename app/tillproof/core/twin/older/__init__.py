"""Older API versions, as a chain of dated changes.

A call climbs the chain before any rule, or any reader of intent, sees it. So it is graded as the
same call in the current version. Its answer comes down the chain.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cache

from tillproof.core.twin.account import Account
from tillproof.core.twin.forms import Form
from tillproof.core.twin.incoming import Incoming
from tillproof.core.twin.older import basil, clover, dahlia, endive, november_2022
from tillproof.core.twin.older.change import Translation
from tillproof.core.twin.rendering.presenter import SHAPES
from tillproof.core.twin.rendering.view import Shape
from tillproof.core.twin.routes import patterns_for
from tillproof.core.twin.versions import predates

CHANGES = (
    november_2022.CHANGE,
    basil.CHANGE,
    clover.CHANGE,
    dahlia.MARCH,
    dahlia.JULY,
    endive.CHANGE,
)


def translate(account: Account, incoming: Incoming) -> tuple[Incoming, Translation]:
    """The call as the current version would have it sent. Never raises."""
    call = Translation(
        account=account,
        method=incoming.method,
        path=incoming.path,
        params=incoming.form.params,
        problem=incoming.form.problem,
    )
    # Without a version, Stripe would use the account's, so an old parameter is no mistake.
    if incoming.named_version is None:
        return incoming, call
    call.params = deepcopy(call.params)
    for change in CHANGES:
        for pattern, _ in patterns_for(call.method, call.path):
            if not predates(incoming.version, change.version):
                call.refuse_unknown(change.dropped.get(pattern, ""))
            elif upgrade := change.upgrades.get(pattern):
                upgrade(call)
                break
    form = Form(call.params, call.problem)
    return replace(incoming, method=call.method, path=call.path, form=form), call


def shapes_in(version: str) -> Mapping[str, Shape]:
    return _shapes_before(sum(predates(version, change.version) for change in CHANGES))


@cache
def _shapes_before(latest_changes: int) -> Mapping[str, Shape]:
    shapes = dict(SHAPES)
    for change in CHANGES[::-1][:latest_changes]:
        shapes |= {name: before.reshape(shapes[name]) for name, before in change.shapes.items()}
    return shapes
