"""Guardian and policy routes under /console/."""

from django.urls import include, path

from guardrails.views import editor, guardians, overview, pins, policies, trials, versions

urlpatterns = [
    path("guardrails", overview.guardian_list, name="guardian-list"),
    path("projects/<int:project_id>/guardrails/new", guardians.new, name="guardian-new"),
    path("guardrails/<int:guardian_id>", pins.tab, name="guardian"),
    path("guardrails/<int:guardian_id>/pins", pins.pin, name="guardian-pin"),
    path("guardrails/<int:guardian_id>/pins/<int:policy_id>/delete", pins.unpin, name="guardian-unpin"),
    path("guardrails/<int:guardian_id>/test", trials.guardian_test, name="guardian-test"),
    path("projects/<int:project_id>/tests/<int:job_id>", trials.poll, name="test-poll"),
    path("", include("guardrails.live.urls")),
    path("guardrails/<int:guardian_id>/settings", guardians.settings, name="guardian-settings"),
    path("guardrails/<int:guardian_id>/grants", guardians.grant, name="guardian-grant"),
    path(
        "guardrails/<int:guardian_id>/grants/<int:user_id>/delete", guardians.revoke, name="guardian-revoke"
    ),
    path("guardrails/<int:guardian_id>/delete", guardians.delete, name="guardian-delete"),
    path("projects/<int:project_id>/policies", policies.policy_list, name="policy-list"),
    path("policies/<int:policy_id>", editor.edit, name="policy"),
    path("policies/<int:policy_id>/test", editor.test, name="policy-test"),
    path("policies/<int:policy_id>/settings", policies.rename, name="policy-settings"),
    path("policies/<int:policy_id>/export", policies.export, name="policy-export"),
    path("policies/<int:policy_id>/delete", policies.delete, name="policy-delete"),
    path("policies/<int:policy_id>/versions", versions.history, name="policy-history"),
    path("policies/<int:policy_id>/versions/<int:number>/restore", versions.restore, name="policy-restore"),
    path("projects/<int:project_id>/policies/new", policies.new, name="policy-new"),
    path("policies/<int:policy_id>/diff", versions.diff, name="policy-diff"),
]
