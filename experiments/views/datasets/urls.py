"""Dataset and corpus routes under /console/."""

from django.urls import path

from . import editing, labels, lists, pages, samples, uploading

urlpatterns = [
    path("guardrails/<int:guardian_id>/datasets", lists.guardian_datasets, name="guardian-datasets"),
    path("guardrails/<int:guardian_id>/datasets/upload", uploading.upload, name="dataset-upload"),
    path("guardrails/<int:guardian_id>/datasets/new", uploading.blank, name="dataset-new"),
    path("guardrails/<int:guardian_id>/datasets/sample", samples.save_sample, name="dataset-save-sample"),
    path("projects/<int:project_id>/corpora", lists.corpus_list, name="corpus-list"),
    path("projects/<int:project_id>/corpora/upload", uploading.upload, name="corpus-upload"),
    path("projects/<int:project_id>/corpora/new", uploading.blank, name="corpus-new"),
    path("projects/<int:project_id>/corpora/built-in/<slug:name>", lists.built_in, name="corpus-built-in"),
    path("datasets/<int:dataset_id>", pages.show, name="dataset"),
    path("datasets/<int:dataset_id>/versions", pages.versions, name="dataset-versions"),
    path("datasets/<int:dataset_id>/upload", uploading.upload_version, name="dataset-upload-version"),
    path("datasets/<int:dataset_id>/settings", pages.settings, name="dataset-settings"),
    path("datasets/<int:dataset_id>/export", pages.export, name="dataset-export"),
    path("datasets/<int:dataset_id>/delete", pages.delete, name="dataset-delete"),
    path("datasets/<int:dataset_id>/conflicts", labels.conflicts, name="dataset-conflicts"),
    path("datasets/<int:dataset_id>/relabel", labels.relabel, name="dataset-relabel"),
    path("datasets/<int:dataset_id>/items/new", editing.add, name="dataset-item-new"),
    path("datasets/<int:dataset_id>/items/<int:position>", editing.show, name="dataset-item"),
    path("datasets/<int:dataset_id>/items/<int:position>/remove", editing.remove, name="dataset-item-remove"),
    path("imports/<int:import_id>", uploading.show_import, name="import"),
    path("imports/<int:import_id>/cancel", uploading.cancel_import, name="import-cancel"),
]
