"""Dataset, experiment and trace routes under /console/."""

from django.urls import include, path

from forge.health import ready as placeholder

urlpatterns = [
    path("guardrails/<int:guardian_id>/datasets", placeholder, name="guardian-datasets"),
    path("projects/<int:project_id>/corpora", placeholder, name="corpus-list"),
    path("datasets/<int:dataset_id>", placeholder, name="dataset"),
    path("", include("experiments.views.datasets.urls")),
    # Experiments
    path("guardrails/<int:guardian_id>/eval", placeholder, name="guardian-eval"),
    path("runs/<int:run_id>", placeholder, name="run"),
    # Traces
    path("projects/<int:project_id>/traces", placeholder, name="trace-browser"),
]
