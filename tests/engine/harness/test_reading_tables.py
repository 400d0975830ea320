import io
import zipfile

import msgspec
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.xml.constants import SHEET_MAIN_NS

from forge_engine.errors import InputError
from forge_engine.harness.corpus.fields.columns import FIELDS, UnknownColumns
from forge_engine.harness.corpus.formats import workbook
from forge_engine.harness.corpus.items import Item
from forge_engine.harness.corpus.reading import Corpus
from forge_engine.harness.corpus.writing import csv_lines, jsonl_lines

CLEAN = 'id,text,expected_action\na,"제 번호는, ""비밀""\n입니다",mask\nb,hello,\n'
ITEMS = [
    Item(id="a", text='제 번호는, "비밀"\n입니다', expected_action="mask"),
    Item(id="b", text="hello", expected_action="pass"),
]
HEADER = ["id", "text", "expected_action"]
ROWS = [HEADER, ["a", ITEMS[0].text, "mask"], ["b", "hello"]]


def separated(by):
    return CLEAN.replace(",", by).replace(f"는{by}", "는,")


def xlsx(*sheets, merge=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(file := io.BytesIO())
    return file.getvalue()


def with_sheet(xml):
    with zipfile.ZipFile(io.BytesIO(xlsx())) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, xml if name.endswith("sheet1.xml") else old.read(name))
    return file.getvalue()


SAVED = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp949")},
    "semicolons": "sep=;\n" + separated(";"),
    "tabs": separated("\t"),
    "padded": separated(", "),
    "headers": CLEAN.replace("id,text,expected_action", "ID, Text ,Expected Action"),
    "title": "[Draft] samples,,\n,,\n" + CLEAN + ",,\n\n",
    "trailing separators": CLEAN.replace("mask", "mask,").replace("hello,", "hello,,"),
    "workbook": xlsx(ROWS),
    "workbook with a title": xlsx([["Samples"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, how):
    items, summary = read(SAVED[how], "misnamed.jsonl")
    assert (items, summary.skipped, summary.unlabelled) == (ITEMS, 0, 1)


@pytest.mark.parametrize("text", ["it’s fine", "café", "costs €5", "Grüße aus München"])
def test_cp1252_is_not_taken_for_korean(read, text):
    assert read(f"text,label\n{text},pass\n".encode("cp1252"))[0][0].text == text


@pytest.mark.parametrize(
    "bad", ["x,one, two,,block,", "x,cut short", 'x,"never closed,,block,', "x,hi,,blok,", "x,hi,,1,"]
)
def test_a_row_whose_label_may_be_misread_is_skipped_and_the_next_are_kept(read, bad):
    data = f'id,text,reason,expected_action,notes\n{bad}\ny,next,,flag,\nz,"last",,mask,\n'
    items, summary = read(data)
    assert [(item.id, item.expected_action) for item in items] == [("y", "flag"), ("z", "mask")]
    assert [skipped.line for skipped in summary.skipped_rows] == [2]


def test_tsv_may_hold_bare_quotes(read):
    assert read('text\tlabel\n"Stop" he said\tblock\n')[0][0].text == '"Stop" he said'


def test_a_litellm_table_says_fail_for_block(read):
    items, _summary = read("prompt,expected_result,framework,category\nbad,fail,EU,art5\n\nfine,pass,EU,\n")
    assert [(i.text, i.expected_action, i.category) for i in items] == [
        ("bad", "block", "art5"),
        ("fine", "pass", None),
    ]


@pytest.mark.parametrize(
    ("cell", "values"),
    [('[""a"", ""b""]', ["a", "b"]), ("['a', 'b']", ["a", "b"]), ("a; b", ["a", "b"]), ("a, b", ["a, b"])],
)
def test_a_cell_holds_a_list_in_any_usual_way(read, cell, values):
    assert read(f'text,label,must_hide\n"a, b",mask,"{cell}"\n')[0][0].must_hide == values


@pytest.mark.parametrize(
    "data", ["Samples\nQ;Verdict\nhi;block\n", xlsx([["Q", "Verdict"], ["hi", "block"]])]
)
def test_unknown_columns_are_offered_for_mapping(read, data):
    with pytest.raises(UnknownColumns) as refusal:
        read(data)
    assert refusal.value.columns == ["Q", "Verdict"]
    [item], _summary = read(data, mapping={"text": "Q", "expected_action": "Verdict"})
    assert (item.text, item.expected_action) == ("hi", "block")


def test_a_refusal_does_not_quote_the_first_sample_of_a_file_with_no_header(read):
    with pytest.raises(UnknownColumns) as refusal:
        read("jane@acme.com,mask\n010-1234-5678,mask\n")
    assert "jane" not in str(refusal.value)


def test_two_label_columns_are_refused(read):
    with pytest.raises(InputError, match="two columns"):
        read("text,label,Label\nhi,,block\n")


def test_merged_and_uncalculated_labels_do_not_become_pass(read):
    rows = [HEADER, [1, 12.5, "block"], [2.0, "two"], [3, "three"], [4, "four", '=LOWER("MASK")']]
    items, summary = read(xlsx(rows, merge="C2:C3"))
    found = [(item.id, item.text, item.expected_action) for item in items]
    assert found == [("1", "12.5", "block"), ("2", "two", "block"), ("3", "three", "pass")]
    assert [skipped.line for skipped in summary.skipped_rows] == [5]


def test_every_sheet_with_a_header_is_read(read):
    items, _summary = read(xlsx([["text", "label"], ["a", "mask"]], [["label", "text"], ["flag", "b"]]))
    assert [(i.text, i.expected_action) for i in items] == [("a", "mask"), ("b", "flag")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (xlsx(ROWS)[:-100], "not a workbook"),
        (with_sheet('<!DOCTYPE w [<!ENTITY a "b">]><w/>'), "not a workbook"),
        (with_sheet(f'<w xmlns="{SHEET_MAIN_NS}"><row><c t="s"><v>9</v></c></row></w>'), "not a workbook"),
        (with_sheet("<w>" * 100), "not a workbook"),
        (xlsx(), "empty"),
        (b"\xd0\xcf\x11\xe0 and so on", "XLS"),
    ],
    ids=range(6),
)
def test_a_workbook_that_cannot_be_read_is_refused(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_a_workbook_is_measured_unpacked(read, monkeypatch):
    data = xlsx([HEADER, ["a", "x" * 30_000, "pass"]])
    monkeypatch.setattr(workbook, "MAX_CORPUS_BYTES", 2 * len(data))
    with pytest.raises(InputError, match="unpacked"):
        read(data)


def test_text_that_many_cells_share_counts_each_time(read, monkeypatch):
    data = xlsx([HEADER, *([number, "x" * 30_000, "pass"] for number in range(20))], merge="B2:B21")
    assert read(data)[1].total == 20
    monkeypatch.setattr(workbook, "MAX_CORPUS_BYTES", 300_000)
    with pytest.raises(InputError, match="unpacked"):
        read(data)


def test_exported_cells_are_not_formulas():
    data = b"".join(csv_lines(["id", "score"], [{"id": "=1+1", "score": -1}, {"id": "@a", "score": ["가"]}]))
    assert data.decode() == '\ufeff"id","score"\r\n"\'=1+1","-1"\r\n"\'@a","[""가""]"\r\n'


def test_an_apostrophe_in_someone_elses_file_is_kept(read):
    assert read("id,text,label\na,'-- or 1=1,block\n")[0][0].text == "'-- or 1=1"


TEXTS = st.text("a가=+-@'\",;[]{ \t\r\n\u2028", min_size=1, max_size=6)
NAMES = TEXTS.map(str.strip).filter(bool)
SAMPLES = st.builds(dict, text=TEXTS) | st.builds(
    dict, messages=TEXTS.map(lambda t: [{"role": "tool", "content": t}])
)


@given(NAMES, SAMPLES, NAMES | st.none(), st.lists(TEXTS, max_size=2))
def test_an_export_reads_back_as_the_same_items(name, sample, category, kept):
    item = Item(id=name, **sample, expected_action="mask", category=category, must_keep=kept or ())
    for chunks in (jsonl_lines([item]), csv_lines(FIELDS, msgspec.to_builtins([item]))):
        assert list(Corpus(io.BytesIO(b"".join(chunks)), "export").items()) == [item]


@pytest.mark.parametrize("title", [[], [["검수표"], []], [["검수표", "2026년"]]])
def test_a_header_is_offered_though_its_last_column_is_empty_in_every_row(title):
    names = ["No.", "고객 발화", "검수 결과", "비고"]
    data = xlsx([*title, names, [1, "배송 문의", "정상"], [2, "환불해 주세요", "정상"]])
    with pytest.raises(UnknownColumns, match="'고객 발화', '검수 결과', '비고'"):
        list(Corpus(io.BytesIO(data), "a.xlsx").batches())
