"""No question within the length limit may take a gigabyte."""

import subprocess
import sys

QUESTIONS = """
import resource, sys
from guidegraph import Agent, Library

agent = Agent(Library.open(sys.argv[1]))
parts = "a", "this x. One ", "1,", "1 mg/", "not less than ", "the drug that ", "高", "(", "a-"
for part in parts:
    agent.ask(("What dose " + part * 8000)[:8000])
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""


def test_the_longest_questions_stay_under_a_gigabyte(samples_folder):
    # A process inherits the peak of the one that it was forked from, so a shell stands between.
    command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", QUESTIONS, samples_folder]

    done = subprocess.run(command, capture_output=True, text=True, check=True)

    assert int(done.stdout) < 10**9
