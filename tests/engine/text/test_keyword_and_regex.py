import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_engine.errors import InputError
from forge_engine.rules import regex
from forge_engine.sample import Sample
from tests.engine.helpers import decide, engine_of, remark


@pytest.mark.parametrize(
    ("keyword", "marked"),
    [
        ("ass", "class passes assess «ASS»."),
        ("bluebird", "«ＢｌｕｅＢｉｒｄ»'s «bluebird»_v2 «Bluebird»™ bluebirds bluebird2"),
        ("bluebird", "«bluebird»는 프로젝트«bluebird»"),
        ("caf", "café"),
        ("straße", "«STRASSE»"),
        ("istanbul", "«İSTANBUL»"),
        ("blue bird", "«blue \n bird» bluebird"),
        ("c++", "«C++»17"),
        ("파랑새", "«파랑새»는 «파랑새»에서도 «파랑새»입니다 «파랑새»ㅋㅋ «파랑새»ㄳ"),
        ("시발", "시발점 도시발전"),
        ("사과", "사과나무 «사과»나 배"),
        ("해킹", "«해킹»하는 «해킹»당했어요 «해킹»시켜줘 «해킹»해버렸다 «해킹»만했지 해킹범 피해킹"),
        ("대외비", "«대외비»이므로 «대외비»였던 «대외비»인데요 «대외비»라던데 «대외비»임 대외비율"),
        ("대외비", "«대외비»여서 «대외비»겠죠 «대외비»랍니다 «대외비»거나 «대외비»에대해 «대외비»중이야"),
        ("개", "개인 개해 «개»가 «개»입니다"),
        ("영업비밀", "«영업 비밀»을 «영업비밀» 영 업비밀"),
        ("개인 정보 처리 방침", "«개인정보 처리방침» «개인정보처리방침»은 «개인 정보  처리 방침»"),
        ("AI 윤리", "«ai윤리»를 «AI 윤리»"),
        ("バカ", "バカンス お前は«バカ»だ «ﾊﾞｶ»"),
        ("机密", "这是«机密»文件"),
        ("ひみつ", "これは«ひみつ»です"),
        ("ลับ", "ความ«ลับ»มาก"),
        ("кот", "который «Кот»"),
        ("कम", "कमी «कम»"),
    ],
)
def test_a_keyword_is_a_whole_word(keyword, marked):
    assert remark(engine_of({"type": "keyword", "keywords": [keyword]}), marked)[0] == marked


@given(
    st.lists(st.text("ab", min_size=1, max_size=3), min_size=1, max_size=4),
    st.text("abAB1 .-가", max_size=30),
    st.sampled_from(["word", "substring"]),
)
def test_keywords_agree_with_a_naive_matcher(keywords, text, match):
    frame = "(?=(%s))" if match == "substring" else "(?<![ab1])(?=(%s)(?![ab1]))"
    expected = {found.span(1) for word in keywords for found in re.finditer(frame % word, text.lower())}
    outermost = [a for a in expected if not any(b != a and b[0] <= a[0] and a[1] <= b[1] for b in expected)]
    violations = decide(text, {"type": "keyword", "keywords": keywords, "match": match}).violations
    assert sorted((v.start, v.end) for v in violations) == sorted(outermost)


@pytest.mark.parametrize("others", [0, 5000], ids=["a few keywords", "many"])
def test_a_keyword_is_found_in_either_case_of_every_letter(others):
    letters = [chr(code) for code in range(0x2000) if chr(code).casefold() != chr(code)]
    keywords = [f"x{letter}x" for letter in letters] + [f"other{number}" for number in range(others)]
    engine = engine_of({"type": "keyword", "keywords": keywords, "action": "flag"})
    decisions = engine.decide_many([Sample(text=f"X{letter}X") for letter in letters])
    assert [letter for letter, one in zip(letters, decisions, strict=True) if one.action != "flag"] == []


def test_a_keyword_may_keep_its_case():
    engine = engine_of({"type": "keyword", "keywords": ["IT", "Project X"], "case_sensitive": True})
    marked = "it is «IT»팀, «ＩＴ», «Project  X», project x and «Project%20X»"
    assert remark(engine, marked)[0] == marked


@given(st.sampled_from(["", "새", "x", " "]), st.sampled_from(["", "는", "에게도", "장", "는장", " 장", "x"]))
def test_a_korean_word_may_carry_only_a_particle(before, after):
    is_word = before != "새" and after not in ("장", "는장")
    masked = decide(f"{before}파랑{after}", {"type": "keyword", "keywords": ["파랑"]}).sanitized
    assert masked == f"{before}{'[REDACTED]' if is_word else '파랑'}{after}"


@pytest.mark.parametrize(
    ("rule", "marked"),
    [
        ({"pattern": r"\bID-\d+\b"}, "사번«ID-12»입니다 «ＩＤ－３» id-4"),
        ({"pattern": "id-[0-9]", "ignore_case": True}, "«ID-1» «id-2»"),
        ({"pattern": "\u200b"}, "a«\u200b»b"),
        ({"pattern": "[０-９]+"}, "«１２» 12"),
        ({"pattern": "x*"}, "a«xx»b"),
        ({"pattern": "^a"}, "«a»aa"),
        ({"pattern": r"\b대외비\b"}, "«대외비» 비대외비 대외비율 («대외비»)"),
        ({"pattern": r"\b(대외|대외비)\b"}, "«대외비» «대외»"),
        ({"pattern": r"\w+님"}, "«김하늘님»께, «José님»"),
        ({"pattern": r"\b\d{4}\b"}, "«1234»입니다 a1234 é1234 12345 번호«1234»"),
        ({"pattern": r"\b\d\d(-\d\d)?\b"}, "앞의 긴 말 é12 123-«45»는 가나다라 «67-89»은 1é 뒤의 긴 말"),
        ({"pattern": r"^\d\b|\b\d{3}$"}, "가나 1 234 가나다라마 «567»"),
        ({"pattern": r"\bsum\b"}, "résumé «sum»을"),
        ({"pattern": r"(?a)\bEMP-\w+"}, "«EMP-12»입니다"),
        ({"pattern": r"[^\W\d]{2}[\w-]\W"}, "«가é-!» 12가!"),
        ({"pattern": r"(?m)^\b.\B.$"}, "«가나»\n가.\n«ab»"),
        ({"pattern": r"[\uac00-\ud7a3]{,2}\ud83d\ude00\Z"}, "가«나다😀»"),
        ({"pattern": "(?x) EMP [ ] \\d+  # the number\n (?#no) \\#"}, "«EMP 12#»"),
        ({"pattern": r"\b\Qa.b\E\b"}, "가 «a.b» axb"),
        ({"pattern": r"사번 (\d+)", "group": 1}, "사번 «12», 사번 «3»"),
        ({"pattern": r"\b(사번) (?P<id>\d+)|x", "group": "id"}, "사번 «12» x"),
    ],
)
def test_a_regex_sees_the_text_both_normalised_and_as_written(rule, marked):
    assert remark(engine_of({"type": "regex", **rule}), marked)[0] == marked


@pytest.mark.parametrize("pattern", ["a+b|a", "a+b|"])
def test_a_pattern_that_runs_out_of_time_blocks_with_an_error(pattern, monkeypatch):
    monkeypatch.setattr(regex, "_PATIENCE_SECONDS", -1)
    decision = decide("aaaa", {"type": "regex", "pattern": pattern})
    assert decision.blocked
    assert "ten seconds" in decision.errors[0].message


@given(
    st.lists(
        st.sampled_from([r"\b", r"\B", r"\w", r"\W+", "a", "é*", ".", "(b|é)", "[^a]", "\n"]), max_size=4
    ),
    st.text("abcdé<> \n", min_size=1, max_size=12),
)
def test_a_regex_agrees_with_python_on_spaced_scripts(pieces, text):
    pattern = "".join(pieces) + r"[\w\W]"
    violations = decide(text, {"type": "regex", "pattern": pattern}).violations
    assert [(v.start, v.end) for v in violations] == [found.span() for found in re.finditer(pattern, text)]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"pattern": r"(?<=id )\d+"}, "set group"),
        ({"pattern": "(a)", "group": 2}, "no group"),
        ({"pattern": "(a)", "group": "id"}, "no group"),
        ({"pattern": "a)[\\"}, "not an RE2 pattern"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_way_out(rule, said):
    with pytest.raises(InputError, match=said):
        engine_of({"type": "regex", **rule})


@pytest.mark.parametrize(
    ("pattern", "reach"), [(r"ID-\d+", 0), (r"(\d{4} ?){3}x", 16), (r"a.*b", None), (r"a\s{2,}b", None)]
)
def test_a_regex_tells_how_far_a_match_can_run(pattern, reach):
    assert regex.RegexRule(action="mask", pattern=pattern).lookahead() == reach
