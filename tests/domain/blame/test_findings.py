import pytest

from crossver.domain.blame.findings import Change, Conclusion, Finding, Side, find

CALLED = [f"tool{number:02}" for number in range(40)]
EVERY = [*CALLED, *(f"unused{number:02}" for number in range(80))]


def found_by(behave):
    """`behave` is given the trial, and the tools of the `on` side that are in place in it."""
    seen = {}

    def see(trial):
        swapped = trial.tools if trial.change is Change.SWAPPED else set()
        return seen.setdefault(trial, behave(trial, set(EVERY) - swapped if trial.side is Side.ON else swapped))

    return find(see, CALLED, EVERY), len(seen)


@pytest.mark.parametrize("planted", CALLED)
def test_one_tool_among_40_is_named_in_12_measurements_even_if_the_traces_give_no_hint(planted):
    finding, measurements = found_by(lambda trial, tools: planted in tools)

    assert finding == Finding(Conclusion.FOUND, frozenset({planted}))
    assert measurements <= 12


@pytest.mark.parametrize(
    ("behave", "conclusion", "tools", "side"),
    [
        (lambda trial, tools: 0, "alike", [], "against"),
        (lambda trial, tools: trial.side, "no-tool", [], "against"),
        (lambda trial, tools: "unused70" in tools, "found", ["unused70"], "against"),
        (lambda trial, tools: {"tool03", "tool30"} <= tools, "found", ["tool03", "tool30"], "against"),
        (lambda trial, tools: trial.side is Side.ON and "tool09" in tools, "found", ["tool09"], "on"),
        (lambda trial, tools: (trial.side, "tool09" in tools), "partly", ["tool09"], "against"),
        (lambda trial, tools: trial.change is Change.TRACED or "tool09" in tools, "found", ["tool09"], "against"),
        (lambda trial, tools: trial.side is Side.ON or bool(trial.tools), "disturbed", [], "against"),
        (lambda trial, tools: (trial.side, bool(trial.tools)), "disturbed", [], "against"),
        (lambda trial, tools: trial if trial.side is Side.ON else 0, "flaky", [], "on"),
        (lambda trial, tools: "tool00" in tools and not trial.again, "flaky", [], "against"),
    ],
)
def test_the_conclusion_follows_from_the_measurements(behave, conclusion, tools, side):
    assert found_by(behave)[0] == Finding(Conclusion(conclusion), frozenset(tools), Side(side))
