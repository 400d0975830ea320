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
    #: Nobody accepts or pins their own work.
    second_person = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    #: When an admin added the user unasked. Null for one who created the project or took an invitation.
    added = models.DateTimeField(null=True)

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
    """Each label is the sentence of the activity page. `thing` is a kind and a name."""

    CREATED = "created", _("%(actor)s created %(thing)s.")
    CHANGED = "changed", _("%(actor)s changed the settings of %(thing)s.")
    DELETED = "deleted", _("%(actor)s deleted %(thing)s.")
    PUBLISHED = "published", _("%(actor)s published %(thing)s.")
    RESTORED = "restored", _("%(actor)s restored %(thing)s.")
    PINNED = "pinned", _("%(actor)s pinned %(thing)s.")
    UNPINNED = "unpinned", _("%(actor)s unpinned %(thing)s.")
    ROLLED_BACK = "rolled_back", _("%(actor)s rolled back %(thing)s.")
    PROPOSED = "proposed", _("%(actor)s proposed a change to %(thing)s.")
    ACCEPTED = "accepted", _("%(actor)s accepted a proposal for %(thing)s.")
    DECLINED = "declined", _("%(actor)s closed a proposal for %(thing)s.")
    GRANTED = "granted", _("%(actor)s gave a grant to %(thing)s.")
    REVOKED = "revoked", _("%(actor)s revoked %(thing)s.")
    JOINED = "joined", _("%(actor)s joined %(thing)s.")
    ADDED = "added", _("%(actor)s added %(thing)s.")
    ROLE_SET = "role_set", _("%(actor)s set the role of %(thing)s.")
    REMOVED = "removed", _("%(actor)s removed %(thing)s.")
    LINK_MADE = "link_made", _("%(actor)s made a sign-in link for %(thing)s.")
    UPLOADED = "uploaded", _("%(actor)s uploaded a file to %(thing)s.")
    ITEMS_ADDED = "items_added", _("%(actor)s added items to %(thing)s.")
    ITEMS_EDITED = "items_edited", _("%(actor)s edited items of %(thing)s.")
    ITEMS_REMOVED = "items_removed", _("%(actor)s removed items from %(thing)s.")
    RELABELLED = "relabelled", _("%(actor)s labelled items of %(thing)s.")
    WAIVED = "waived", _("%(actor)s changed waivers in %(thing)s.")
    TRAINED = "trained", _("%(actor)s trained %(thing)s.")
    TEXT_ON = "text_storage_on", _("%(actor)s turned text storage on for %(thing)s.")
    TEXT_OFF = "text_storage_off", _("%(actor)s turned text storage off for %(thing)s.")
    TEXT_ERASED = "text_erased", _("%(actor)s erased the stored text of %(thing)s.")


class Kind(models.TextChoices):
    PROJECT = "project", _("the project %(name)s")
    MEMBER = "member", _("the member %(name)s")
    POLICY = "policy", _("the policy %(name)s")
    GUARDIAN = "guardian", _("the Guardian %(name)s")
    DATASET = "dataset", _("the dataset %(name)s")
    CORPUS = "corpus", _("the shared dataset %(name)s")
    KEY = "key", _("the key %(name)s")
    INVITATION = "invitation", _("the invitation %(name)s")
    MODEL = "model", _("the model %(name)s")
    ALERT = "alert", _("the alert %(name)s")


class Activity(models.Model):
    """Append-only. It keeps names, not references, so that it outlives what it speaks of."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="activity")
    actor = models.CharField(max_length=150)
    verb = models.CharField(max_length=20)
    kind = models.CharField(max_length=20)
    name = models.TextField()
    detail = models.TextField(blank=True)
    #: A list of `{"field", "old", "new"}`.
    changes = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)
