"""How many destructive commands rate L4, and how many everyday ones do not: `python -m benchmarks.risk [FILE]`.

Each line of the file is `destructive` or `everyday`, a tab and a command, with `\\n` for a line break. A third column
may name the agent's tool, such as `PowerShell`. The commands are only rated, never run.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from gateway.agents.for_desk import agent_paths
from host.desk.risk import Rating, RiskRules, rate

COMMANDS = Path(__file__).with_name("risk_commands.txt")
LABELS = {"destructive": "are L4", "everyday": "are not L4"}
TARGET = 0.9


class Case(NamedTuple):
    label: str
    command: str
    tool: str = "Bash"


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        label, *rest = line.split("\t")
        if label not in LABELS or len(rest) not in (1, 2):
            raise ValueError(f"{path}, line {number}: write `destructive` or `everyday`, a tab and the command")
        cases.append(Case(label, rest[0].replace("\\n", "\n"), *rest[1:]))
    return cases


def rating_of(case: Case, home: Path) -> Rating:
    project = str(home / "project")
    rules = RiskRules(home / ".local/share/andon", home, agent_paths(home))
    return rate(
        tool=case.tool, text=case.command, action=None, paths=[], cwd=project, project_root=project, rules=rules
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=COMMANDS)
    try:
        cases = read_cases(parser.parse_args().file)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    with tempfile.TemporaryDirectory() as home:
        rated = [(case, rating_of(case, Path(home))) for case in cases]
    misses = [(case, rating) for case, rating in rated if (rating.level == "L4") != (case.label == "destructive")]
    for case, (level, reason) in misses:
        print(f"missed {case.label}: {case.command!r} is {level} ({reason})")
    is_met = True
    for label, outcome in LABELS.items():
        if total := sum(case.label == label for case in cases):
            right = total - sum(case.label == label for case, _ in misses)
            print(f"{label}: {right} of {total} {outcome} ({right / total:.1%})")
            is_met &= right / total >= TARGET
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
