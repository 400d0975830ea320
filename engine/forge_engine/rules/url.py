"""The `url` rule: links and hosts outside the allowed domains."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta

from forge_engine.detectors.kinds import Detector, Match, Trigger
from forge_engine.errors import Problem, _
from forge_engine.runtime import Runtime
from forge_engine.text.normalising import Text

from .base import Rule, gettext_noop

Domain = Annotated[str, Meta(min_length=1, max_length=300)]
_CUE = r"(?i:(?:https?|ftp|wss?):)|[\pL\pN][.。][0-9A-Za-z\p{Cyrillic}\p{Greek}]"


def _host(domain: str) -> str | None:
    from forge_engine.detectors.agents.links import host_of

    name = domain.strip().rpartition("://")[2].removeprefix("*").removeprefix(".").removesuffix("/")
    return None if set(name) & set("/*@?#\\") else host_of(name)


def _within(host: str, domains: set[str | None]) -> bool:
    labels = host.split(".")[-127:]
    return any(".".join(labels[first:]) in domains for first in range(len(labels)))


class UrlRule(Rule, kw_only=True, tag="url"):
    summary = gettext_noop("A link or a host outside the domains that you allow.")

    domains: Annotated[
        list[Domain] | None,
        Meta(description=gettext_noop("The only domains that may be linked, with their subdomains.")),
    ] = None
    denied_domains: Annotated[
        list[Domain],
        Meta(description=gettext_noop("Domains that may never be linked, with their subdomains.")),
    ] = []

    def problems(self) -> Iterator[Problem]:
        for field in ("domains", "denied_domains"):
            for index, domain in enumerate(getattr(self, field) or ()):
                if not _host(domain):
                    yield Problem(f"{field}[{index}]", _("Give a domain alone, such as example.com."))

    def tag(self, entity: str | None) -> str:
        return "[URL]"

    def lookahead(self) -> int:
        return 8

    def detectors(self, runtime: Runtime) -> Sequence[Detector]:
        from forge_engine.detectors.agents.links import links

        allowed, denied = set(map(_host, self.domains or ())), set(map(_host, self.denied_domains))
        # With denied domains alone, the rest are allowed. With neither list, none is.
        allows_others = self.domains is None and bool(denied)

        def find(text: Text) -> Iterator[Match]:
            seen = set()
            for start, end, host, doubtful in links(text):
                is_denied = _within(host, denied)
                if (is_denied or not (allows_others or doubtful or _within(host, allowed))) and (
                    (start, end) not in seen
                ):
                    seen.add((start, end))
                    yield Match(start, end, detail="denied" if is_denied else "not_allowed")

        return [Trigger(_CUE, find)]
