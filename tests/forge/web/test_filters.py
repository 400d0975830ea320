from forge.web.templatetags.console import dotted


def test_a_path_may_wrap_after_each_dot_and_is_escaped():
    assert dotted("schemas.<b>.type") == "schemas.<wbr>&lt;b&gt;.<wbr>type"
