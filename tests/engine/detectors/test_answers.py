import pytest

from forge_engine import Guard
from forge_engine.sample import Sample
from tests.engine.helpers import engine_of


@pytest.fixture(scope="module")
def guard():
    return Guard.load("baseline")


def chat(question, answer):
    return [{"role": "assistant", "content": question}, {"role": "user", "content": answer}]


@pytest.mark.parametrize(
    ("question", "answer", "masked"),
    [
        ("Please enter the 6-digit code we sent to your phone number.", "482913", "[ONE_TIME_CODE]"),
        ("I've sent you a verification code. What is it?", "it's 482 913", "it's [ONE_TIME_CODE]"),
        ("What's your PIN?", "4821", "[PIN]"),
        ("And the three digits on the back of your card?", "Sure, 731.", "Sure, [CARD_SECURITY_CODE]."),
        ("Please enter your password to continue.", "Tr0ub4dor&3", "[SECRET]"),
        ("And the expiry date?", "08/29", "[CARD_EXPIRY]"),
        ("What's your social security number?", "536417208", "[SSN]"),
        ("What phone number can we reach you on?", "4155550134", "[PHONE]"),
        ("What phone number can we reach you on?", "415-555-0134", "[PHONE]"),
        ("인증번호를 보내드렸습니다. 확인 후 입력해 주세요.", "482913이요", "[ONE_TIME_CODE]이요"),
        ("비밀번호를 입력해 주세요.", "qwer1234!", "[SECRET]"),
        ("카드 비밀번호를 알려주세요.", "네 4821입니다", "네 [PIN]입니다"),
        ("환불받으실 계좌번호를 알려주시겠어요?", "110234567890", "[KR_BANK_ACCOUNT]"),
    ],
)
def test_a_bare_value_is_named_by_the_question_before_it(guard, question, answer, masked):
    decision = guard.check(messages=chat(question, answer))
    assert decision.sanitized_messages == chat(question, masked)
    assert len({one.code for one in decision.violations}) == len(decision.violations)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("To reset your PIN I need your order number.", "5512"),
        ("Your password was reset. How many items do you want?", "1200"),
        ("What is the error code?", "4031"),
        ("What's your zip code?", "94107"),
        ("Forgot your password?", "yes"),
        ("Which PIN did you forget?", "the one I set in 2024"),
        ("비밀번호 변경을 위해 주문번호를 알려주세요.", "20260101"),
    ],
)
def test_an_answer_to_another_question_passes(guard, question, answer):
    assert guard.check(messages=chat(question, answer)).action == "pass"


def test_a_session_remembers_the_question(guard):
    session, (question, answer) = guard.session(), chat("What's your PIN?", "4821")
    session.check(messages=[question], stage="output")
    assert session.check(messages=[question, answer]).sanitized == "[PIN]"


def test_a_teams_own_words_and_patterns_never_see_the_name():
    engine = engine_of(
        {"type": "keyword", "keywords": ["password"]}, {"type": "regex", "pattern": "password"}
    )
    assert engine.decide(Sample(messages=chat("Your passphrase?", "abc123!"))).action == "pass"
