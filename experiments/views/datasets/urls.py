"""Dataset and corpus routes under /console/."""

from django.urls import path

from . import labels, samples

urlpatterns = [
    path("guardrails/<int:guardian_id>/datasets/sample", samples.save_sample, name="dataset-save-sample"),
    path("datasets/<int:dataset_id>/relabel", labels.relabel, name="dataset-relabel"),
]
