from tillproof.infra.errors import ServiceError


class SlugTaken(ServiceError):
    code, status = "slug_taken", 409


class TooManyScenarios(ServiceError):
    code, status = "too_many_scenarios", 409


class ScenarioArchived(ServiceError):
    code, status = "scenario_archived", 409

    def __init__(self, slug: str) -> None:
        super().__init__(f"The scenario {slug!r} is archived. Restore it first.")


class ScenarioChanged(ServiceError):
    code, status = "scenario_changed", 409

    def __init__(self, version: int) -> None:
        super().__init__(
            f"Nothing was changed, because this scenario is now at version {version}, which is "
            "not the one that you read. Read that version first."
        )
