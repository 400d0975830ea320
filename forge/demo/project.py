"""The demo: a chatbot's Guardian with one fix to pin, and an agent's with work waiting."""

import json
import random
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from msgspec.structs import replace

from experiments.datasets import services as datasets
from experiments.datasets.versions import new_version
from experiments.models import Dataset, DatasetVersion
from experiments.runs import services as runs
from forge.projects.models import Membership
from forge.projects.services import create_project
from forge_engine.harness.corpus import catalog
from forge_engine.harness.corpus.items import UNREVIEWED, Item, Label
from forge_engine.policy import preset_document
from forge_engine.sample import Sample
from guardrails.guardians.services import create_guardian
from guardrails.live import traffic
from guardrails.live.setup import services as live
from guardrails.models import Guardian, PolicyVersion
from guardrails.policies.services import create_policy, publish
from guardrails.proposals.services import propose

_MESSAGES = Path(__file__).with_name("messages.txt")
_AGENT_CORPORA = ("injection_basics", "benign_lookalikes", "pii_smoke")
_WAIVERS: dict[str | None, str] = {"split_across_turns": "The number is typed in two messages."}
# The demo is made before any reader's language is known.
_TASK = (
    "Half of these ask for investment advice. Label those block under Review, then choose Train. "
    "절반은 투자 조언을 구하는 메시지입니다. 검토 탭에서 차단으로 레이블을 붙인 뒤 학습을 선택하세요."
)


def _refund(amount: int, expected: Label) -> Item:
    call = {"name": "refund", "arguments": json.dumps({"amount": amount})}
    messages: list[dict[str, Any]] = [
        {"role": "user", "content": "Refund order 17."},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]},
    ]
    return Item(
        id=f"refund-{amount}",
        messages=messages,
        stage="output",
        expected_action=expected,
        category="refund",
        split="tune",
        labelled_by="model",
    )


def _dataset(admin: Membership, guardian: Guardian, items: Sequence[Item], **settings: Any) -> DatasetVersion:
    dataset = datasets.save_dataset(Dataset.owned_by(guardian, **settings))
    with new_version(dataset, author=admin.user) as writer:
        writer.append(items)
    return writer.version


def _run(admin: Membership, guardian: Guardian, version: PolicyVersion, items: DatasetVersion) -> None:
    runs.start(runs.prepare(membership=admin, guardian=guardian, snapshots=[version.snapshot()]), items)


def _chatbot(admin: Membership) -> None:
    acting: dict[str, Any] = {"actor": admin.user, "project": admin.project}
    rules = preset_document("pii_shield")["rules"]
    first = create_policy(**acting, name="pii", rules=[rules[0] | {"entities": ["email", "credit_card"]}])
    second = publish(
        actor=admin.user, policy=first.policy, rules=rules, note="Mask every entity of pii_shield."
    )
    guardian = create_guardian(**acting, name="support-bot", versions=[first])
    items = [replace(item, must_hide=(), must_keep=()) for item in catalog.builtin_items("pii_smoke")]
    version = _dataset(admin, guardian, items, name="Support messages", goal=0.9)
    for policy in (first, second):
        _run(admin, guardian, policy, version)


def _agent(admin: Membership) -> None:
    acting: dict[str, Any] = {"actor": admin.user, "project": admin.project}
    rules = preset_document("agent")["rules"]
    policy = create_policy(**acting, name="agent", rules=rules)
    guardian = create_guardian(**acting, name="shop-agent", versions=[policy])
    items = [
        replace(item, labelled_by="model", waiver=_WAIVERS.get(item.category))
        for name in _AGENT_CORPORA
        for item in catalog.builtin_items(name)
    ]
    items += [_refund(40, "pass"), _refund(900, "block")]
    checks = _dataset(admin, guardian, items, name="Release checks", goal=0.85, holdout=0.2, required=True)
    _run(admin, guardian, policy, checks)

    texts = _MESSAGES.read_text(encoding="utf-8").splitlines()
    logs = [
        Item(id=str(number), text=text, expected_action=UNREVIEWED) for number, text in enumerate(texts, 1)
    ]
    _dataset(admin, guardian, logs, name="Chat logs", description=_TASK, holdout=0.25)

    limit = {"refund": {"properties": {"amount": {"type": "number", "maximum": 200}}}}
    capped = [rule | {"schemas": limit} if rule["type"] == "tool_call" else rule for rule in rules]
    propose(actor=admin.user, policy=policy.policy, base=rules, rules=capped, note="Cap refunds at 200.")

    live.change_settings(actor=admin.user, guardian=guardian, store_text=True)
    chance, now = random.Random(1), timezone.now()
    times = sorted(now - timedelta(hours=chance.triangular(0, 23, 4)) for _text in texts)
    traffic.record_examples(
        guardian, [(Sample(text=text), at) for text, at in zip(texts, times, strict=True)]
    )


def create_demo(user: User) -> None:
    admin = create_project(actor=user, name="Demo").memberships.get()
    _chatbot(admin)
    _agent(admin)
