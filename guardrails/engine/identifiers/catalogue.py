"""Which recognisers stand behind each entity and each kind of secret, in order of precedence.

A module compiles its patterns when it is imported, so a policy imports only those it needs.
"""

from collections.abc import Collection

from .finder import Recogniser

_KEY_ENTITIES = ("jwt", "aws_access_key", "api_key_openai")


def for_entities(entities: Collection[str], regions: tuple[str, ...]) -> list[Recogniser]:
    from . import codes, emails, iban, network, numbers

    every = [
        ("email", emails.EMAIL),
        ("email", emails.DISGUISED_EMAIL),
        ("iban", iban.IBAN),
        ("mac_address", network.MAC),
        ("ip", network.IPV6),
        ("bitcoin_address", codes.BITCOIN),
        ("kr_passport", codes.PASSPORT),
    ]
    chosen = [recogniser for entity, recogniser in every if entity in entities]
    if key_entities := [entity for entity in _KEY_ENTITIES if entity in entities]:
        from . import keys

        chosen += [keys.vendor_key(entity, documented=True) for entity in key_entities]
    return [*chosen, *numbers.recognisers(entities, regions)]


def for_secrets(kinds: Collection[str]) -> list[Recogniser]:
    from . import keys, passwords

    every = {kind: keys.vendor_key(kind, documented=False) for kind in keys.VENDORS}
    every |= {"private_key": keys.PRIVATE_KEY, **passwords.RECOGNISERS}
    return [recogniser for kind, recogniser in every.items() if kind in kinds]
