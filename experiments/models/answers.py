"""Model answers that a project's later runs reuse."""

from django.db import models

from forge.projects.models import Project


class CachedAnswer(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    answer = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_answer_per_key")]
