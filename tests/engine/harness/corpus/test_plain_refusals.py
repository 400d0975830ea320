from io import BytesIO

import openpyxl
import pytest

from forge_engine.errors import InputError
from forge_engine.harness.corpus.options import ReadOptions
from forge_engine.harness.corpus.reading import Corpus


@pytest.mark.parametrize(("label_all", "texts"), [(None, ["hello"]), ("unreviewed", ["hello", "short"])])
def test_a_row_may_end_before_a_label_that_is_not_read(label_all, texts):
    file = BytesIO(b"n,text,label\n1,hello,pass\n2,short\n")
    corpus = Corpus(file, "log.csv", options=ReadOptions(label_all=label_all))
    assert [item.text for item in corpus.items()] == texts


@pytest.mark.parametrize("mapping", [{}, {"text": "Question"}])
def test_a_sheet_without_column_names_gets_no_list_of_dots(mapping):
    book, file = openpyxl.Workbook(), BytesIO()
    book.active["A1"] = "QA cases, ask Mina"
    book.save(file)
    with pytest.raises(InputError, match="The file has no") as refusal:
        list(Corpus(file, "qa.xlsx", options=ReadOptions(mapping)).items())
    assert " …" not in str(refusal.value)
