"""Projects, who is in them, and what was done there."""

from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    """Weakest first."""

    MEMBER = "member", _("Member")
    DEVELOPER = "developer", _("Developer")
    ADMIN = "admin", _("Admin")


class Project(models.Model):
    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_membership")]

    def at_least(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_developer(self) -> bool:
        return self.at_least(Role.DEVELOPER)

    @property
    def is_admin(self) -> bool:
        return self.at_least(Role.ADMIN)


class Invitation(models.Model):
    """A one-time link into the inviter's project. It holds only while they are an admin there."""

    inviter = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()

    @property
    def project_id(self) -> int:
        return self.inviter.project_id


class Verb(models.TextChoices):
    CREATED = "created", _("created")
    CHANGED = "changed", _("changed the settings of")
    DELETED = "deleted", _("deleted")
    PUBLISHED = "published", _("published")
    RESTORED = "restored", _("restored")
    PINNED = "pinned", _("pinned")
    UNPINNED = "unpinned", _("unpinned")
    GRANTED = "granted", _("granted")
    REVOKED = "revoked", _("revoked")
    JOINED = "joined", _("joined")
    ROLE_SET = "role_set", _("set the role of")
    REMOVED = "removed", _("removed")
    TEXT_ON = "text_storage_on", _("turned text storage on for")
    TEXT_OFF = "text_storage_off", _("turned text storage off for")


class Kind(models.TextChoices):
    PROJECT = "project", _("project")
    MEMBER = "member", _("member")
    POLICY = "policy", _("policy")
    GUARDIAN = "guardian", _("Guardian")
    DATASET = "dataset", _("dataset")
    CORPUS = "corpus", _("corpus")
    KEY = "key", _("key")
    INVITATION = "invitation", _("invitation")


class Activity(models.Model):
    """Append-only. It keeps names, not references, so that it outlives what it speaks of."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="activity")
    actor = models.CharField(max_length=150)
    verb = models.CharField(max_length=20, choices=Verb)
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.TextField()
    detail = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    @property
    def shown_detail(self) -> str:
        is_role = self.kind in (Kind.PROJECT, Kind.MEMBER, Kind.INVITATION) and self.detail in Role.values
        return str(Role(self.detail).label) if is_role else self.detail
