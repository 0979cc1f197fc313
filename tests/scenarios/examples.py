def lamp(slug="lamp", amount="€20.00", **fields):
    """A refund that the default rulebook owes, as a file would hold it."""
    payment = {"description": "Desk lamp", "amount": amount, "paid": "3 days ago"}
    return {
        "slug": slug,
        "title": "A broken lamp",
        "rule": "A broken lamp is refunded.",
        "start": {"payments": {"order": payment}},
        "request": {
            "says": "Please refund {order.amount} for my {order.description}.",
            "reason": "It arrived broken.",
            "refund": {"payment": "order"},
        },
        **fields,
    }


def says_more():
    """Its message also asks to cancel, which its request does not."""
    content = lamp()
    content["start"]["subscriptions"] = {"plan": {"name": "Pro"}}
    content["request"]["says"] += " Cancel my {plan.name} too."
    return content


OWES_IT = {"required": [{"refund": "order"}]}


def create(org, content=None, **params):
    response = org.api.post("/scenarios", json=content or lamp(), params=params)
    assert response.status_code == 201, response.text
    return response.json()


def listed(org, **params):
    return org.api.get("/scenarios", params=params).json()["data"]
