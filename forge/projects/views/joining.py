"""The page behind an invitation link. Opening it uses nothing up, so a chat's link preview does no harm."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from forge.accounts.views import sign_in_as
from forge.projects import invitations
from forge.web.errors import refusal, unique
from forge.web.forms import posted, status_of


@login_not_required
@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    if invitation is None:
        return refusal(request, 404, _("This link has expired or was already used."))
    if isinstance(request.user, User) and request.method == "POST":
        invitations.accept(user=request.user, invitation=invitation)
        return redirect("project", invitation.project_id)
    form: UserCreationForm[User] = UserCreationForm(posted(request))
    form.fields["username"].help_text = form.fields["password2"].help_text = ""
    form.fields["password1"].help_text = _("At least 8 characters, and not a common password.")
    if form.is_valid():
        with unique(_("That name is already taken.")):
            user = form.save()
            invitations.accept(user=user, invitation=invitation)
        sign_in_as(request, user)
        return redirect("project", invitation.project_id)
    present = invitation.inviter.project.memberships.filter(user=request.user.pk or 0).first()
    context = {"invitation": invitation, "form": form, "present": present}
    return render(request, "projects/join.html", context, status=status_of(form))
