"""Replays whole runs whose replies a large model wrote, seeing only the requests."""

import copy

import pytest

from support.recording import ask, outcome, recorded_runs, replaying


@pytest.mark.parametrize("run", recorded_runs(), ids=lambda run: run["questions"][-1][:40])
def test_a_strong_models_answer_reaches_the_reader(samples, run):
    replies = copy.deepcopy(run["replies"])
    answer = ask(samples, run, replaying(replies))

    assert outcome(answer) == run["outcome"]
    assert not any(replies.values()) and not any(step.fallback for step in answer.trace)
