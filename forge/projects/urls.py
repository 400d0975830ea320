"""Project routes under /console/."""

from django.urls import path

from forge.health import ready as placeholder

urlpatterns = [
    path("projects/new", placeholder, name="project-new"),
    path("projects/<int:project_id>", placeholder, name="project"),
    path("projects/<int:project_id>/members", placeholder, name="members"),
    path("projects/<int:project_id>/activity", placeholder, name="activity"),
]
