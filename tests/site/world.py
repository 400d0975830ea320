"""A project with one of everything, in which every name and sample is hostile text."""

from datetime import timedelta
from types import SimpleNamespace

from django.contrib.auth.models import User
from django.utils import timezone

from experiments.importing import uploads
from experiments.models import Dataset, Result
from experiments.runs import lifecycle
from experiments.runs import services as runs
from experiments.tuning import analysis
from experiments.tuning.draft_score import JOB_KIND
from forge.accounts.credentials import issue_link, issue_token
from forge.jobs import queue
from forge.projects import invitations
from forge.projects.services import create_project
from forge_engine.sample import Sample
from guardrails.guardians import grants, selection
from guardrails.guardians.services import create_guardian
from guardrails.live import deployments
from guardrails.live.recording import recorder
from guardrails.live.serving import checking
from guardrails.live.setup import services as live
from guardrails.policies.services import create_policy, publish
from guardrails.testing import jobs
from guardrails.testing.services import Trial
from tests.site.route_tables import TABLES
from tests.support import datasets
from tests.support.cast import run_jobs
from tests.support.runs import finished_run, row

HOSTILE = "=1+1\"'><x-evil>{{987654|add:1}}{%debug%}%(a)s{0}"
LIVE_TEXT = "said-by-a-customer"
ROLES = {"developer": "developer", "grantee": "member", "member": "member"}


class World(SimpleNamespace):
    """`ids` fills the addresses of the route table. `mark` is in every name. Each list grows with `size`."""

    def __init__(self, mark, size=1):
        super().__init__(mark=mark, size=size, text=f"{HOSTILE} {mark}", ids={})
        for step in (self._people, self._policies, self._datasets, self._runs, self._live):
            step()
        for table in TABLES:
            if hasattr(table, "furnish"):
                table.furnish(self)
        self._unfinished()

    def name(self, **things):
        self.ids |= {name: getattr(thing, "pk", thing) for name, thing in things.items()}

    def _more(self):
        return [f"{self.text} more {number}" for number in range(self.size)]

    def _people(self):
        self.users = {name: User.objects.create_user(f"{name}-{self.mark}") for name in ("admin", *ROLES)}
        self.admin = self.users["admin"]
        self.project = create_project(actor=self.admin, name=self.text)
        self.acting = {"actor": self.admin, "project": self.project}
        for name, role in ROLES.items():
            self.project.memberships.create(user=self.users[name], role=role)
        self.bystanders = [User.objects.create_user(f"user-{self.mark}-{n}") for n in range(self.size)]
        for user, name in zip(self.bystanders, self._more(), strict=True):
            bystander = self.project.memberships.create(user=user, role="member")
            link = invitations.invite(inviter=self._membership("admin"), role="member", note=name)
            issue_token(user=self.admin, name=name)
            empty = create_project(actor=self.admin, name=name)
        for name, role in ROLES.items():
            empty.memberships.create(user=self.users[name], role=role)
        self.name(
            project=self.project,
            empty_project=empty,
            user=user,
            username=user.username,
            membership=bystander,
            members_place=self._membership("member"),
            members_name=self.users["member"].username,
            invitation=invitations.pending().latest("pk"),
            invitation_secret=link.rpartition("/")[2],
            link_secret=issue_link(user=user).rpartition("/")[2],
            token=self.admin.api_tokens.first(),
        )

    def _membership(self, name):
        return self.project.memberships.get(user=self.users[name])

    def _rules(self, keyword):
        words = {"type": "keyword", "action": "block", "match": "substring", "message": self.text}
        return [
            {"code": "PII", "type": "pii", "action": "mask", "mask_tag": "<x-evil>"},
            {"code": "INJECTION", "type": "prompt_injection", "action": "flag"},
            *(words | {"code": f"<x-evil>{n}", "keywords": [keyword]} for n in range(self.size)),
        ]

    def _policies(self):
        described = {"name": self.text, "description": self.text}
        self.first = create_policy(**self.acting, **described, rules=self._rules("<x-evil>{{"))
        for note in self._more():
            self.last = publish(
                actor=self.admin, policy=self.first.policy, rules=self._rules("bird"), note=note
            )
        others = [create_policy(**self.acting, name=name, rules=self._rules("owl")) for name in self._more()]
        spare = create_policy(**self.acting, name=f"{self.text} spare", rules=self._rules("owl"))
        self.guardian = create_guardian(**self.acting, **described, versions=[self.first, *others])
        for name in self._more():
            self.other = create_guardian(**self.acting, name=name, versions=[self.first])
        for user in (self.users["grantee"], *self.bystanders):
            grants.grant(actor=self.admin, guardian=self.guardian, user=user)
        self.name(
            policy=self.first.policy,
            revision=self.last.policy.draft_revision,
            version=self.last,
            spare_policy=spare.policy,
            guardian=self.guardian,
            ungranted=self.other,
        )

    def _rows(self):
        text, rows = self.text, [row("a", self.text, "flag", reason=self.text, context=self.text)]
        for name in self._more():
            talk = {"messages": [{"role": "user", "content": f"{name} bird jane@acme.com"}]}
            rows += [
                row(f"{name} fixed", name, category=name),
                row(f"{name} twin", name, "block", category=name, expected_codes=[text]),
                row(f"{name} leak", f"{name} jane@acme.com", "mask", must_hide=[text], must_keep=["jane"]),
                row(f"{name} talk", None, **talk),
                row(f"{name} skipped", name, name),
            ]
        return rows

    def _datasets(self):
        self.dataset = datasets.make(self.guardian, self._rows(), self.text, description=self.text, goal=0.9)
        self.corpus = datasets.make(self.project, self._rows(), self.mark, description=self.text)
        for number, name in enumerate(self._more()):
            for one in (self.dataset, self.corpus):
                datasets.imported(one, self._rows(), note=name)
            datasets.make(self.guardian, name=name)
            datasets.make(self.project, name=f"{self.mark}_{number}")
        self.name(dataset=self.dataset, corpus=self.corpus, ungranted_dataset=datasets.make(self.other))

    def _start(self, author, dataset, version=None, **options):
        snapshot = version.snapshot() if version else selection.unsaved(self._rules("owl"))
        setup = runs.prepare(
            membership=self._membership(author), guardian=self.guardian, snapshots=[snapshot]
        )
        return runs.start(setup, dataset.versions.latest("number"), **options)

    def _runs(self):
        run = self._start("admin", self.dataset, self.first, name=self.text, description=self.text)
        self.name(run=run, draft_run=self._start("admin", self.corpus))
        self.name(corpus_run=self._start("admin", self.corpus, self.first))
        for name in self._more():
            later = finished_run(self.guardian, self.dataset.versions.latest("number"), name=name)
        analysis.start_evasion(later)
        run_jobs()
        self.name(later_run=later, result=Result.objects.filter(experiment=run).first())

    def _live(self):
        acting = {"actor": self.admin, "guardian": self.guardian}
        live.change_settings(**acting, store_text=True, shadow=self.last)
        for name in self._more():
            key, self.key = live.issue_key(**acting, name=name)
            sample = Sample(text=f"{name} {LIVE_TEXT}@acme.com")
            checking.check(deployments.deployment_for(self.key), sample, session=name, user=name)
        recorder.flush()
        self.name(alert=self.guardian.alerts.create(measure="mask_rate", webhook="ops"))
        self.name(key=key, trace=self.guardian.live_traces.first())

    def _unfinished(self):
        stopped = self._start("member", self.corpus, self.first)
        lifecycle.cancel(stopped)
        for name in self._more():
            file = datasets.file(
                f"text,label,{name[-6:]}<x-evil>\n<x-evil>,pass,1\n".encode(), "<x-evil>.csv"
            )
            upload = uploads.hold(actor=self.admin, dataset=self.dataset, file=file)
        saved = Dataset.owned_by(self.project, name="held")
        trial = Trial.of([self.first.snapshot()], self.guardian)
        self.name(
            stopped_run=stopped,
            members_run=self._start("member", self.corpus, self.first),
            developers_run=self._start("developer", self.corpus, self.first),
            upload=upload,
            corpus_upload=uploads.hold(actor=self.admin, dataset=saved, file=datasets.file()),
            test_job=jobs.start(
                jobs.subject(self._membership("admin")), jobs.TrialQuestion(trial, Sample(text="hi"))
            ),
            score_job=queue.ask(JOB_KIND, f"{JOB_KIND}:{self.first.policy_id}:{self.admin.pk}", {}),
        )
        # As if a worker had them, so that they stay unfinished while another World is made.
        queue.waiting().update(taken_until=timezone.now() + timedelta(hours=1))
