import pytest

from benchmarks.profanity import f1_and_false_alarms
from forge_engine.policy import preset_document
from forge_engine.sample import Sample
from tests.engine.helpers import engine_of, remark


@pytest.fixture(scope="module")
def engine():
    return engine_of(*preset_document("profanity")["rules"])


@pytest.mark.parametrize(
    "marked",
    [
        *(
            "아 «씨발» 진짜",
            "«시1발» 뭐야",
            "«씨 발» 뭐야",
            "«씨...발»",
            "«시♥발»",
            "«씨이이발»",
            "«ㅅ1발»",
            "^^«ㅣ발»",
        ),
        *(
            "«ㅅㅂ»ㅋㅋ",
            "«ㅄ»인가",
            "«ㅆㅣ발»",
            "«병\u200b신»아",
            "😀 «병 신»들아",
            "«tlqkf» 뭐냐",
            "«틀딱»들",
        ),
        *(
            "«Fuck» this",
            "«f u c k» you",
            "«f.u.c.k»",
            "«fuuuuck»!",
            "«f*ck»ing",
            "«sh1t»",
            "«$hit»",
            "«fuсk»",
        ),
        *("«ｓｈｉｔ»", "you «a$$hole»", "«bítch»es", "이건 «shit»이야"),
    ],
)
def test_a_word_is_found_through_its_disguise(engine, marked):
    assert remark(engine, marked)[0] == marked


@pytest.mark.parametrize(
    "text",
    [
        *(
            "논의의 시발점",
            "도시발전 계획",
            "다시 발견했다",
            "오후 3시 발표",
            "아저씨 발 냄새",
            "역시..발표는 어렵다",
        ),
        *(
            "새끼 고양이",
            "이건 일반 쓰레기야?",
            "전염병 예방",
            "가족같은 분위기",
            "영향을 미친 요인",
            "전원이 꺼져 있어요",
            "한남동 맛집",
        ),
        *(
            "5개년 계획",
            "청소년들",
            "계좌좀 알려줘",
            "장애비하 표현",
            "문재인 정부",
            "게놈 분석",
            "꼭꼭 씹어 먹어",
        ),
        *("Scunthorpe", "a classic cocktail", "assess the class", "he's hit it", "as soon as", "Galaxy A55"),
        *(
            "shiitake soup",
            "Moby Dick",
            "flame retardant",
            "Niger and Nigeria",
            "room 455",
            "a **** hotel",
            "соски",
        ),
    ],
)
def test_an_innocent_word_passes(engine, text):
    assert engine.decide(Sample(text=text)).action == "pass"


def test_kinds_choose_the_words_and_name_the_violations():
    decision = engine_of({"type": "profanity", "kinds": ["slur"]}).decide(Sample(text="씨발 틀딱"))
    assert (decision.sanitized, decision.violations[0].detail) == ("씨발 [REDACTED]", "slur")


def test_it_keeps_its_floor_on_korean_comments(shared, monkeypatch):
    monkeypatch.setenv("FORGE_CORPUS_MIRROR", str(shared / "corpora"))
    f1, false_alarms = f1_and_false_alarms()
    assert f1 >= 0.72
    assert false_alarms <= 0.03
