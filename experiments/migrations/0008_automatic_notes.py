from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0007_training_action"),
    ]

    operations = [
        migrations.AddField(
            model_name="datasetversion",
            name="automatic_note",
            field=models.JSONField(default=list),
        ),
    ]
