from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0008_automatic_notes"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="replace_identifiers",
            field=models.BooleanField(default=False),
        ),
    ]
