"""Parts of request bodies that several routes share."""

from ninja import Field

from forge.web.api import Body
from guardrails.services.selection import Choice


class PolicyChoice(Body):
    policy_id: int
    version: int | None = Field(None, description="Default: the latest.")

    def as_choice(self) -> Choice:
        return Choice(self.policy_id, self.version)
