import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("guardrails", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("guardian", "Guardian"),
                            ("saved", "Saved"),
                            ("builtin", "Builtin"),
                            ("inline", "Inline"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.TextField(verbose_name="Name")),
                ("description", models.TextField(blank=True, verbose_name="Description")),
                ("goal", models.FloatField(null=True, verbose_name="Goal")),
                ("actions", models.JSONField(default=list, verbose_name="Action list")),
                ("required", models.BooleanField(default=False, verbose_name="Required for pinning")),
                ("hidden", models.BooleanField(default=False)),
                ("latest", models.IntegerField(default=0, verbose_name="Latest")),
                ("created", models.DateTimeField(auto_now_add=True, verbose_name="Created")),
                (
                    "guardian",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="datasets",
                        to="guardrails.guardian",
                        verbose_name="Guardian",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="datasets",
                        to="projects.project",
                        verbose_name="Project",
                    ),
                ),
            ],
            options={
                "verbose_name": "dataset",
                "verbose_name_plural": "datasets",
            },
        ),
        migrations.CreateModel(
            name="DatasetItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField()),
                ("added", models.IntegerField()),
                ("removed", models.IntegerField(null=True)),
                ("key", models.TextField()),
                ("expected", models.CharField(max_length=5)),
                ("category", models.TextField(null=True)),
                ("stage", models.TextField(null=True)),
                ("extra", models.TextField(null=True)),
                ("messages", models.TextField(null=True)),
                ("text", models.TextField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="experiments.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DatasetVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("total", models.IntegerField(default=0)),
                ("end", models.IntegerField(default=0)),
                ("chars", models.BigIntegerField(default=0)),
                ("labels", models.JSONField(default=dict)),
                ("categories", models.JSONField(null=True)),
                ("skipped", models.IntegerField(default=0)),
                ("skipped_rows", models.JSONField(default=list)),
                ("unlabelled", models.IntegerField(default=0)),
                ("note", models.TextField(blank=True)),
                ("fingerprint", models.TextField(blank=True)),
                ("written", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="experiments.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="Name")),
                ("description", models.TextField(blank=True)),
                ("created", models.DateTimeField(auto_now_add=True, verbose_name="Started")),
                ("label", models.TextField(verbose_name="Policies")),
                ("draft", models.BooleanField(default=False)),
                ("process_type", models.CharField(max_length=40)),
                ("process_types", models.JSONField()),
                ("model_config", models.JSONField(default=dict)),
                ("floors", models.JSONField(default=dict, verbose_name="Gates")),
                ("actions", models.JSONField(default=list)),
                ("forge_version", models.CharField(max_length=40)),
                ("backends", models.JSONField(default=list)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "queued"),
                            ("running", "running"),
                            ("complete", "complete"),
                            ("error", "error"),
                            ("cancelled", "cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                        verbose_name="Status",
                    ),
                ),
                ("error", models.TextField(blank=True, verbose_name="error")),
                ("slice_size", models.IntegerField()),
                ("total", models.IntegerField()),
                ("done", models.IntegerField(default=0)),
                ("finished", models.DateTimeField(null=True)),
                ("summary", models.JSONField(null=True, verbose_name="Summary")),
                ("policies", models.JSONField()),
                ("report", models.JSONField(null=True)),
                ("skipped_rows", models.JSONField(default=list)),
                ("evasion", models.JSONField(null=True)),
                ("tally", models.BinaryField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "guardian",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="experiments",
                        to="guardrails.guardian",
                        verbose_name="Guardian",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="experiments",
                        to="projects.project",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="experiments",
                        to="experiments.datasetversion",
                        verbose_name="Dataset version",
                    ),
                ),
            ],
            options={
                "verbose_name": "experiment",
                "verbose_name_plural": "experiments",
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField(verbose_name="Position")),
                ("outcome", models.IntegerField()),
                ("findings", models.TextField(null=True, verbose_name="Findings")),
                (
                    "experiment",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="experiments.experiment",
                        verbose_name="Experiment",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="experiments.datasetitem",
                    ),
                ),
            ],
            options={
                "verbose_name": "result",
                "verbose_name_plural": "results",
            },
        ),
        migrations.CreateModel(
            name="Slice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.IntegerField()),
                ("size", models.IntegerField(default=0)),
                ("outcomes", models.TextField()),
                ("skipped_rows", models.JSONField(default=list)),
                ("tally", models.BinaryField()),
                (
                    "experiment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slices",
                        to="experiments.experiment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("settings", models.JSONField(default=dict)),
                ("filename", models.TextField()),
                ("size", models.BigIntegerField()),
                ("mapping", models.JSONField(default=dict)),
                ("add", models.BooleanField(default=False)),
                ("note", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("complete", "Complete"),
                            ("error", "Error"),
                        ],
                        default="held",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("items_read", models.IntegerField(default=0)),
                ("bytes_read", models.BigIntegerField(default=0)),
                ("touched", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="experiments.dataset",
                    ),
                ),
                (
                    "guardian",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="guardrails.guardian",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="experiments.datasetversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("data", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="experiments.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CachedAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("answer", models.BinaryField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_answer_per_key")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "guardian")),
                fields=("guardian", "name"),
                name="one_dataset_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(
                condition=models.Q(("hidden", False), ("kind", "saved")),
                fields=("project", "name"),
                name="one_corpus_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "builtin")), fields=("name",), name="one_builtin_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="datasetitem",
            index=models.Index(fields=["dataset", "position"], name="item_order"),
        ),
        migrations.AddConstraint(
            model_name="datasetversion",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="one_dataset_version"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["experiment", "outcome"], name="result_outcome"),
        ),
        migrations.AddConstraint(
            model_name="slice",
            constraint=models.UniqueConstraint(fields=("experiment", "start"), name="each_slice_once"),
        ),
        migrations.AddConstraint(
            model_name="uploadchunk",
            constraint=models.UniqueConstraint(fields=("upload", "number"), name="each_chunk_once"),
        ),
    ]
