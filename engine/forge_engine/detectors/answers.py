"""Names a bare value by the question that it answers: "4821" after "Your PIN?" is read as "PIN: 4821"."""

import re
from collections.abc import Sequence

from forge_engine.conversation import Part
from forge_engine.text.normalising import Text

#: A name that the detectors know, and how a question may ask for it.
_ASKED = {
    "verification code": (
        r"\botp\b|\b2fa\b|one.time (?:pass)?\w+|code (?:that )?(?:we|i|you)\b|인증 ?(?:번호|코드)"
        r"|(?:verification|login|sign.in|sms|text|digit|authenticat\w+) code"
    ),
    "CVV": r"\bcv[vc]|security code|back of (?:the|your) card|보안 ?코드|카드 ?뒷면",
    "card expiry": r"\bexpir(?:y|ation)|유효 ?기간",
    "card number": r"card number|카드 ?번호",
    "PIN": r"\bpin\b|passcode|핀 ?번호",
    "비밀번호": r"비밀 ?번호|비번",
    "password": r"pass(?:word|phrase)|패스워드",
    "api_key": r"api[ _]?(?:key|키)|(?:access|api) token|secret key",
    "SSN": r"\bssn\b|social security",
    "주민등록번호": r"주민 ?(?:등록)? ?번호",
    "계좌번호": r"bank account|계좌",
    "여권번호": r"passport|여권",
    "date of birth": r"date of birth|birth ?da|생년 ?월일",
    "phone": r"(?<!to your )(?:phone|mobile|contact) number|(?:전화|휴대폰|핸드폰) ?번호(?!로)|연락처",
    # Something else is asked for, whatever was spoken of before.
    "": (
        r"(?:order|ticket|tracking|reference|invoice|booking|case|member\w*|customer) (?:number|no|id)\b"
        r"|(?:zip|postal|error|promo|coupon) code|how (?:many|much)|user ?name|amount|rate (?:us|this|your)"
        r"|anything else|(?:주문|송장|예약|접수|우편|회원) ?번호|금액|수량|아이디|몇 ?[개명점]|더 궁금"
    ),
}
_QUESTION_CHARS, _LONGEST_ANSWER = 200, 100
_ANSWER = (
    r"(?i)\s*(?:(?:it'?s|it is|that'?s|sure|ok(?:ay)?|yes|네|예)[,.: ]+){0,2}"
    r"(?P<value>\d[\d ./-]*\d|(?=\S*\d)[!-~]{3,}) ?(?:이?요|입니다|이에요|예요|이야)?[.!~]?\s*"
)


def named_by_question(parts: Sequence[Part], at: int) -> Text | None:
    """A view of the part numbered `at` with the name before its value, if the part is such an answer."""
    part = parts[at]
    if (
        len(part.content) > _LONGEST_ANSWER
        or part.role != "user"
        or not at
        or parts[at - 1].role != "assistant"
    ):
        return None
    if not (answer := re.fullmatch(_ANSWER, part.content)):
        return None
    question = parts[at - 1].content[-_QUESTION_CHARS:].lower()
    asked = [(found.end(), name) for name, how in _ASKED.items() for found in re.finditer(how, question)]
    _end, name = max(asked, default=(0, ""))
    return Text(part.content).rewritten([(0, answer.start("value"), f"{name}: ")]) if name else None
