"""Scores a keyword and regex policy on a corpus with pydantic-evals. Prints how many items were right."""

import json
import re
import sys
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

rules = json.loads(Path(sys.argv[1]).read_bytes())["rules"]
checks = [
    (rule["action"], re.compile(rule.get("pattern") or "|".join(map(re.escape, rule["keywords"])), re.ASCII))
    for rule in rules
]


async def decide(text: str) -> str:
    return next((action for action, pattern in checks if pattern.search(text)), "pass")


with Path(sys.argv[2]).open(encoding="utf-8") as lines:
    cases = [
        Case(name=row["id"], inputs=row["text"], expected_output=row["expected_action"] or "pass")
        for row in map(json.loads, lines)
    ]
report = Dataset(name="workload", cases=cases, evaluators=[EqualsExpected()]).evaluate_sync(
    decide, progress=False
)
print(sum(case.output == case.expected_output for case in report.cases))
