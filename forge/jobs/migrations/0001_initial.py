from django.db import migrations, models

import forge.jobs.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("subject", models.CharField(db_index=True, max_length=60)),
                ("payload", models.JSONField()),
                ("language", models.CharField(default=forge.jobs.models.current_language, max_length=10)),
                ("turn", models.IntegerField(default=0)),
                ("token", models.CharField(blank=True, max_length=32)),
                ("taken_until", models.DateTimeField(null=True)),
                ("attempts", models.IntegerField(default=0)),
                ("answer", models.JSONField(null=True)),
                ("expires", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["turn", "id"], name="job_order")],
            },
        ),
    ]
