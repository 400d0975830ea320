"""Routes under /console/."""

from django.urls import path

from .views import editing, lists, pages, samples

urlpatterns = [
    path("guardrails/<int:guardian_id>/datasets", lists.guardian_datasets, name="guardian-datasets"),
    path("guardrails/<int:guardian_id>/datasets/sample", samples.save_sample, name="dataset-save-sample"),
    path("projects/<int:project_id>/corpora", lists.corpus_list, name="corpus-list"),
    path("projects/<int:project_id>/corpora/built-in/<slug:name>", lists.built_in, name="corpus-built-in"),
    path("datasets/<int:dataset_id>", pages.show, name="dataset"),
    path("datasets/<int:dataset_id>/versions", pages.versions, name="dataset-versions"),
    path("datasets/<int:dataset_id>/settings", pages.settings, name="dataset-settings"),
    path("datasets/<int:dataset_id>/export", pages.export, name="dataset-export"),
    path("datasets/<int:dataset_id>/delete", pages.delete, name="dataset-delete"),
    path("datasets/<int:dataset_id>/skipped/accept", editing.accept_skipped, name="dataset-accept-skipped"),
    path("datasets/<int:dataset_id>/items/new", editing.add, name="dataset-item-new"),
    path("datasets/<int:dataset_id>/items/<int:position>", editing.show, name="dataset-item"),
    path("datasets/<int:dataset_id>/items/<int:position>/remove", editing.remove, name="dataset-item-remove"),
    path(
        "datasets/<int:dataset_id>/items/<int:position>/restore", editing.restore, name="dataset-item-restore"
    ),
]
