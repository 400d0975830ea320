import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import guardrails.models.guardians


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Guardian",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.TextField(blank=True)),
                (
                    "process_types",
                    models.JSONField(default=guardrails.models.guardians.default_process_types),
                ),
                ("model_config", models.JSONField(default=dict)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="guardians",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "permissions": [("test-execute", "Can create, edit and run the Guardian's datasets")],
            },
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="projects.membership",
                    ),
                ),
                (
                    "permission",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission"),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "content_object",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="guardrails.guardian",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="GuardianKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("hint", models.CharField(max_length=20)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("last_used", models.DateTimeField(null=True)),
                (
                    "guardian",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
                        to="guardrails.guardian",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LiveCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("period", models.CharField(max_length=10)),
                ("start", models.BigIntegerField()),
                ("stage", models.CharField(max_length=40)),
                ("action", models.CharField(max_length=10)),
                ("metric", models.CharField(max_length=20)),
                ("subject", models.TextField()),
                ("name", models.TextField()),
                ("count", models.BigIntegerField()),
                (
                    "guardian",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="live_counts",
                        to="guardrails.guardian",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LiveTrace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.DateTimeField()),
                ("stage", models.CharField(max_length=40)),
                ("action", models.CharField(max_length=10)),
                ("session", models.CharField(blank=True, max_length=200)),
                ("user", models.CharField(blank=True, max_length=200)),
                ("ms", models.FloatField(default=0)),
                ("label", models.TextField(blank=True)),
                ("failed", models.BooleanField(default=False)),
                ("disputed", models.BooleanField(db_default=False, default=False)),
                ("shadow", models.TextField(null=True)),
                ("findings", models.TextField(null=True)),
                ("text", models.TextField(null=True)),
                (
                    "guardian",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="live_traces",
                        to="guardrails.guardian",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="live_traces",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LiveMatch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.DateTimeField()),
                ("stage", models.CharField(max_length=40)),
                ("policy", models.TextField()),
                ("code", models.TextField()),
                ("type", models.TextField()),
                ("action", models.CharField(max_length=10)),
                ("entity", models.TextField(null=True)),
                ("message_index", models.IntegerField()),
                ("start", models.IntegerField()),
                ("end", models.IntegerField()),
                ("score", models.FloatField(null=True)),
                (
                    "guardian",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="live_matches",
                        to="guardrails.guardian",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="live_matches",
                        to="projects.project",
                    ),
                ),
                (
                    "trace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="guardrails.livetrace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.TextField(blank=True)),
                ("draft", models.JSONField(default=list)),
                ("draft_revision", models.IntegerField(default=0)),
                ("latest", models.IntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="policies",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "policies",
            },
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField(verbose_name="Version")),
                ("rules", models.JSONField(verbose_name="Rules")),
                ("note", models.TextField(blank=True, verbose_name="Note")),
                ("created", models.DateTimeField(auto_now_add=True, verbose_name="Published")),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="By",
                    ),
                ),
                (
                    "policy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="guardrails.policy",
                        verbose_name="Policy",
                    ),
                ),
            ],
            options={
                "verbose_name": "policy version",
                "verbose_name_plural": "policy versions",
            },
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "guardian",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pins",
                        to="guardrails.guardian",
                    ),
                ),
                (
                    "policy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="pins",
                        to="guardrails.policy",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="pins",
                        to="guardrails.policyversion",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="LiveSettings",
            fields=[
                (
                    "guardian",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="live_settings",
                        serialize=False,
                        to="guardrails.guardian",
                    ),
                ),
                ("store_text", models.BooleanField(default=False)),
                ("retention_days", models.PositiveIntegerField(null=True)),
                (
                    "shadow",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="guardrails.policyversion",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="guardian",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_guardian_per_name"),
        ),
        migrations.AlterUniqueTogether(
            name="grant",
            unique_together={("user", "permission", "content_object")},
        ),
        migrations.AddConstraint(
            model_name="livecount",
            constraint=models.UniqueConstraint(
                fields=("guardian", "period", "metric", "start", "stage", "action", "subject", "name"),
                name="one_live_count",
            ),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(fields=["project", "created"], name="live_project"),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(fields=["guardian", "created"], name="live_guardian"),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(fields=["guardian", "action", "created"], name="live_action"),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(fields=["guardian", "session", "created"], name="live_session"),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(fields=["guardian", "user", "created"], name="live_user"),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(
                condition=models.Q(("failed", True)), fields=["guardian", "created"], name="live_failed"
            ),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(
                condition=models.Q(("disputed", True)), fields=["guardian", "created"], name="live_disputed"
            ),
        ),
        migrations.AddIndex(
            model_name="livetrace",
            index=models.Index(
                condition=models.Q(("text__isnull", False)), fields=["guardian", "created"], name="live_text"
            ),
        ),
        migrations.AddIndex(
            model_name="livematch",
            index=models.Index(fields=["project", "created"], name="match_project"),
        ),
        migrations.AddIndex(
            model_name="livematch",
            index=models.Index(fields=["guardian", "created"], name="match_guardian"),
        ),
        migrations.AddIndex(
            model_name="livematch",
            index=models.Index(fields=["guardian", "code", "created"], name="match_code"),
        ),
        migrations.AddConstraint(
            model_name="policy",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_policy_per_name"),
        ),
        migrations.AddConstraint(
            model_name="policyversion",
            constraint=models.UniqueConstraint(fields=("policy", "number"), name="one_version_per_number"),
        ),
        migrations.AddConstraint(
            model_name="pin",
            constraint=models.UniqueConstraint(fields=("guardian", "policy"), name="one_pin_per_policy"),
        ),
    ]
