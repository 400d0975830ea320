"""Guardian and policy routes under /console/."""

from django.urls import include, path

from forge.health import ready as placeholder
from guardrails.views import guardians, overview, pins, trials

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
    path("projects/<int:project_id>/policies", placeholder, name="policy-list"),
    path("policies/<int:policy_id>", placeholder, name="policy"),
    path("projects/<int:project_id>/policies/new", placeholder, name="policy-new"),
    path("policies/<int:policy_id>/diff", placeholder, name="policy-diff"),
]
