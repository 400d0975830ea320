"""Dataset, experiment and trace routes under /console/."""

from django.urls import include, path

from .views import live_score, traces

urlpatterns = [
    path("", include("experiments.views.datasets.urls")),
    path("", include("experiments.views.runs.urls")),
    path("projects/<int:project_id>/traces", traces.browser, name="trace-browser"),
    path("policies/<int:policy_id>/score", live_score.score, name="live-score"),
    path("policies/<int:policy_id>/score/panel", live_score.panel, name="live-score-panel"),
    path("policies/<int:policy_id>/score/<int:job_id>", live_score.poll, name="live-score-poll"),
]
