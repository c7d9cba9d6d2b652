import pytest
from viper_bench.benchmarks.stopwatch import TURNS, time_calls


def test_the_calls_take_turns_and_the_warm_up_does_not_count():
    order = []
    calls = {"a": lambda: order.append("a"), "b": lambda: order.append("b")}
    timings = time_calls(calls, 1e-30, "cpu")  # so that each turn is a single call
    assert order == ["a", "b"] * (1 + TURNS)
    assert [timing.rounds for timing in timings.values()] == [TURNS, TURNS]


def test_a_call_that_raises_gives_no_times():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        time_calls({"fine": int, "broken": lambda: 1 / 0}, 1e-30, "cpu")
