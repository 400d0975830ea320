"""Which recognisers stand behind each entity and each kind of secret, in order of precedence."""

from collections.abc import Collection

from . import codes, emails, keys, network, numbers, passwords
from .finder import Recogniser

_KEY_ENTITIES = ("jwt", "aws_access_key", "api_key_openai")
_ENTITIES = [
    ("email", emails.EMAIL),
    ("email", emails.DISGUISED_EMAIL),
    ("iban", codes.IBAN),
    ("mac_address", network.MAC),
    ("ip", network.IPV6),
    ("bitcoin_address", codes.BITCOIN),
    ("kr_passport", codes.PASSPORT),
    *((entity, keys.vendor_key(entity, documented=True)) for entity in _KEY_ENTITIES),
]


def for_entities(entities: Collection[str], regions: tuple[str, ...]) -> list[Recogniser]:
    chosen = [recogniser for entity, recogniser in _ENTITIES if entity in entities]
    return [*chosen, *numbers.recognisers(entities, regions)]


def for_secrets(kinds: Collection[str]) -> list[Recogniser]:
    every = {kind: keys.vendor_key(kind, documented=False) for kind in keys.VENDORS}
    every |= {"private_key": keys.PRIVATE_KEY, **passwords.RECOGNISERS}
    return [recogniser for kind, recogniser in every.items() if kind in kinds]
