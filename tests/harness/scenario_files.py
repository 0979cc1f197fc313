"""Reading a file of scenarios without a library to import it into."""

from tillproof.core.scenarios.files import scenario_documents, scenario_in


def read_scenarios(data, rulebook, *, now):
    return [scenario_in(it, rulebook, now=now) for it in scenario_documents(data)]
