from tests.harness.service import eventually


def examined(org, run):
    """The run's review, once no more flags can come."""

    def done():
        review = org.api.get(f"/runs/{run['id']}/review").json()
        return review["status"] == "examined" and review

    return eventually(done)


def flags(org, **filters):
    return org.api.get("/flags", params=filters).json()["data"]
