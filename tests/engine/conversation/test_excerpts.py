import pytest

from forge_engine.sample import Sample


@pytest.mark.parametrize(
    ("turns", "excerpt"),
    [
        (
            [("system", "Be kind."), ("user", "refill"), ("tool", "ok"), ("assistant", "Done.")],
            "refill … Done.",
        ),
        (
            [("user", "Hi"), ("assistant", "Yes?"), ("user", "refill"), ("assistant", "Done.")],
            "Hi … refill … Done.",
        ),
        ([("user", "a" * 500), ("assistant", "Done.")], "a" * 50 + " … Done."),
        ([("user", "a" * 500)], "a" * 500),
        ([("assistant", "Done.")], "Done."),
        ([("user", "")], ""),
    ],
)
def test_a_conversation_is_listed_by_what_was_asked_and_how_it_ended(turns, excerpt):
    messages = [{"role": role, "content": content} for role, content in turns]
    assert Sample(messages=messages).excerpt() == excerpt
