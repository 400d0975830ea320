import re
import sys
from importlib import import_module
from pkgutil import walk_packages

import forge_engine

parser = re._parser
ONE_CHARACTER = (parser.LITERAL, parser.NOT_LITERAL, parser.IN, parser.ANY)


def repeats_a_group_possessively(node):
    if isinstance(node, tuple) and node and node[0] is parser.POSSESSIVE_REPEAT:
        body = node[1][2]
        return len(body) > 1 or body[0][0] not in ONE_CHARACTER
    return isinstance(node, tuple | list | parser.SubPattern) and any(map(repeats_a_group_possessively, node))


def patterns_in(value):
    if isinstance(value, re.Pattern):
        return [value]
    return [part for part in value if isinstance(part, re.Pattern)] if isinstance(value, tuple) else []


def load(name):
    """The deep model's modules are read where the models extra is installed, as it is in CI."""
    try:
        import_module(name)
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise


def test_no_pattern_repeats_a_group_possessively():
    """On Python 3.11.2, which Debian 12 ships, such a pattern can match wrongly or loop for ever."""
    assert repeats_a_group_possessively(parser.parse("a(?:b|(?:cd)*+)"))
    for module in walk_packages(forge_engine.__path__, "forge_engine."):
        if not {"adapters", "backends", "__main__"} & set(module.name.split(".")):
            load(module.name)
    modules = [module for name, module in sys.modules.items() if name.startswith("forge_engine.")]
    patterns = [one for module in modules for value in vars(module).values() for one in patterns_in(value)]
    assert len(patterns) > 100
    assert [
        one for one in patterns if repeats_a_group_possessively(parser.parse(one.pattern, one.flags))
    ] == []
