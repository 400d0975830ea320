"""Experiment routes under /console/."""

from django.urls import path

from . import analysis, compare, control, report, results, tab

urlpatterns = [
    path("guardrails/<int:guardian_id>/eval", tab.eval_tab, name="guardian-eval"),
    path("guardrails/<int:guardian_id>/eval/plan", tab.plan, name="eval-plan"),
    path("guardrails/<int:guardian_id>/eval/history", tab.history, name="eval-history"),
    path("guardrails/<int:guardian_id>/compare", compare.compare, name="run-compare"),
    path("runs/<int:run_id>", report.report, name="run"),
    path("runs/<int:run_id>/progress", report.progress, name="run-progress"),
    path("runs/<int:run_id>/setup", report.setup, name="run-setup"),
    path("runs/<int:run_id>/cancel", control.cancel, name="run-cancel"),
    path("runs/<int:run_id>/resume", control.resume, name="run-resume"),
    path("runs/<int:run_id>/again", control.again, name="run-again"),
    path("runs/<int:run_id>/results", results.results, name="run-results"),
    path("runs/<int:run_id>/results/<int:position>", results.trace, name="run-trace"),
    path("runs/<int:run_id>/export", results.export, name="run-export"),
    path("runs/<int:run_id>/rules", analysis.rules, name="run-rules"),
    path("runs/<int:run_id>/evasion", analysis.evasion, name="run-evasion"),
    path("runs/<int:run_id>/evasion/start", analysis.start_evasion, name="run-evasion-start"),
]
