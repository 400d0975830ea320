"""The rule types. Adding one means a module here and a line below."""

from . import keyword, max_chars, pii, regex, secrets
from .base import Rule

RULE_TYPES: dict[str, type[Rule]] = {
    "keyword": keyword.KeywordRule,
    "regex": regex.RegexRule,
    "pii": pii.PiiRule,
    "secrets": secrets.SecretsRule,
    "max_chars": max_chars.MaxCharsRule,
}
