"""Guardian and policy routes under /console/."""

from django.urls import path

from forge.health import ready as placeholder

urlpatterns = [
    path("guardrails", placeholder, name="guardian-list"),
    path("guardrails/<int:guardian_id>", placeholder, name="guardian"),
    path("guardrails/<int:guardian_id>/test", placeholder, name="guardian-test"),
    path("guardrails/<int:guardian_id>/live", placeholder, name="guardian-live"),
    path("guardrails/<int:guardian_id>/settings", placeholder, name="guardian-settings"),
    path("projects/<int:project_id>/policies", placeholder, name="policy-list"),
    path("policies/<int:policy_id>", placeholder, name="policy"),
]
