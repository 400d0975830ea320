"""How forms are drawn, and how a service's refusal gets back onto one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest

from guardrails.engine.errors import InputError


class Renderer(TemplatesSetting):
    form_template_name = "forms/_form.html"
    field_template_name = "forms/_field.html"


class SampleField(forms.CharField):
    """Text exactly as it was typed: not stripped, and without the CR that browsers add to each line."""

    widget = forms.Textarea(attrs={"rows": 5, "spellcheck": "false"})

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def posted(request: HttpRequest) -> Any:
    """A form's data: the POST, even an empty one, or None."""
    return request.POST if request.method == "POST" else None


def status_of(form: forms.BaseForm) -> int:
    return 422 if form.is_bound and form.errors else 200


@contextmanager
def errors_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Shows an InputError from the block on the form, so that nothing typed is lost."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))
