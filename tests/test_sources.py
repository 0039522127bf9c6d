"""Raw text, archives, streaming and the limits on input."""

import csv
import gzip
import io
import json
import tracemalloc
import zipfile
from collections import deque

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_formats import round_trip

import jpgraph
from jpgraph import Document, Entity, InputError, Relation
from jpgraph.formats import limits

TEXTS = ["Ada works, for Acme.", 'Bo said "no"; he left.']


@pytest.fixture
def texts(tmp_path):
    def texts(content, name="input", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [document.text for document in jpgraph.read(tmp_path / name, **options)]

    return texts


def table(rows, **options):
    csv.writer(file := io.StringIO(), **options).writerows(rows)
    return file.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("top", [[], [["Report of May"], []], [["sep=;"]]])
@pytest.mark.parametrize("name", ["a.csv", "no-suffix"])
def test_a_table_is_read_as_spreadsheets_save_it(texts, separator, top, name):
    rows = [*top, ["ID", " Text "], [1, TEXTS[0]], ["", ""], [], [2, TEXTS[1]]]
    assert texts("\ufeff" + table(rows, delimiter=separator), name) == TEXTS


@given(cells=st.lists(st.text('a😀e\u0301\r\n,;"\t ', min_size=1), min_size=1, max_size=3))
def test_any_cell_comes_back_unaltered(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    rows = [("id", "text"), *enumerate(cells)]
    path.write_bytes(table(rows, quoting=csv.QUOTE_ALL).encode())
    assert [document.text for document in jpgraph.read(path)] == cells


@given(
    lines=st.lists(st.text("😀e\u0301\x0c ", min_size=1).filter(str.strip), min_size=1),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_line_of_text_comes_back_unaltered(tmp_path_factory, lines, end):
    (path := tmp_path_factory.mktemp("text") / "a").write_bytes(end.join(lines).encode())
    assert [document.text for document in jpgraph.read(path)] == lines


@given(
    words=st.lists(st.text('😀e\u0301"<', min_size=1), min_size=2, max_size=2), flip=st.booleans()
)
def test_semeval_round_trips(words, flip):
    text = " ".join(words)
    pair = [Entity(0, len(words[0]), "entity"), Entity(len(words[0]) + 1, len(text), "entity")]
    relations = [Relation(int(flip), int(not flip), "r")]
    documents = [Document(text, "1", pair, relations, None, [(0, len(text))], True)]
    assert round_trip(documents, "semeval") == documents


def test_a_table_keeps_its_ids_and_other_columns(tmp_path):
    (tmp_path / "a.csv").write_text("year,body,id\n1843,Ada left.,x\n1850,,y\n")
    assert jpgraph.read(tmp_path / "a.csv", column="Body") == [
        Document("Ada left.", "x", extra={"year": "1843"}),
        Document("", "y", extra={"year": "1850"}),
    ]


def test_a_comma_in_a_table_of_one_column_is_text(texts):
    assert texts('text\nOne, two\n"Three, four"\n', "a.csv") == ["One, two", "Three, four"]


def test_prose_that_mentions_text_is_not_a_table(texts):
    assert len(texts("Audio, text, video\nare media.\nSo are films, I think.")) == 3


def test_column_names_a_json_key_too(texts):
    assert texts('{"body": "Ada left."}', column="body") == ["Ada left."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,body\n1,a", "no column is called 'text'.*id,body.*--column"),
        ("id,text\n1,a\n2,b,c", "line 3: 3 cells stand under 2 columns"),
        ('id,text\n1,"a\n2,b', "line 2: not valid CSV"),
        ("text,Text\na,b", "two columns"),
    ],
)
def test_an_ambiguous_table_names_the_cause(texts, content, message):
    with pytest.raises(InputError, match=message):
        texts(content, "a.csv")


def test_each_text_file_of_a_folder_is_one_document(tmp_path, caplog):
    files = {
        "10.txt": b"A line that\r\nwraps.",
        "2.txt.gz": gzip.compress(b"Packed."),
        "sub/more.jsonl": b'{"text": "a"}\n{"text": "b"}',
        ".git/x.txt": b"Hidden.",
        "photo.png": b"\x89PNG",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert [(d.id, d.text) for d in jpgraph.read(tmp_path)] == [
        ("2.txt.gz", "Packed."),
        ("10.txt", "A line that\r\nwraps."),
        (None, "a"),
        (None, "b"),
    ]
    assert "files of other kinds: 1 (photo.png)" in caplog.text


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped("a.csv", data)])
def test_standard_input_is_read_and_standard_output_written(cli, pack):
    content = pack(table([("id", "text"), *enumerate(TEXTS)]).encode())
    printed = cli("convert", "-", "--out", "-", input=content).stdout
    assert [json.loads(line)["text"] for line in printed.splitlines()] == TEXTS


def test_records_are_whole_wherever_the_window_ends(texts, monkeypatch):
    records = [{"text": "😀\n" * n, "x": [True, None, -1.5e3]} for n in range(40)]
    for size in range(1, 30):
        monkeypatch.setattr("jpgraph.formats.source.PIECE", size)
        monkeypatch.setattr("jpgraph.formats.records.PIECE", size)
        assert texts(json.dumps(records), format="jsonl") == [r["text"] for r in records]


def test_a_fault_late_in_a_file_is_placed_and_leaves_the_old_output(cli, tmp_path):
    (tmp_path / "in").write_text('{"text": "some words"}\n' * 9000 + '{"text": x}')
    (tmp_path / "out").write_text("old")
    message = cli("convert", tmp_path / "in", "--out", tmp_path / "out", code=2).stderr
    assert message.startswith(f"Error: {tmp_path / 'in'}: line 9001, column 10: not valid JSON")
    assert (tmp_path / "out").read_text() == "old"


@pytest.mark.parametrize("format", ["jsonl", "conll", "dygie", "prodigy", "doccano", "spert"])
def test_memory_does_not_grow_with_the_number_of_documents(tmp_path, format):
    document = Document(f"Ada {'x' * 2000}", entities=[Entity(0, 3, "P")])

    def peak(count):
        tracemalloc.start()
        jpgraph.write((document for _ in range(count)), tmp_path / "out", format)
        deque(jpgraph.stream(tmp_path / "out"), maxlen=0)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    small = peak(100)
    assert peak(1000) < small + 500_000  # The added text alone is 1,800,000 bytes.


LONG = "x" * 5000
SPANS = [{"start": 0, "end": 1, "label": f"L{n}"} for n in range(21)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG * 20, "line 1: .* limit of 4,000 characters"),
        (json.dumps([{"text": "a"}, {"text": LONG}]), "record 2: .* limit of 4,000 characters"),
        ("x O\n" * 5000, "limit of 4,000 characters"),
        ('{"text": "a", "x": %s}' % ("[" * 100 + "]" * 100), "limit is 100 levels"),
        ('{"text": "a", "x": %s}' % ("[" * 1500 + "]" * 1500), "limit is 100 levels"),
        ('{"text": "a", "x": %s}' % ("1" * 5000), "too many digits"),
        (json.dumps({"text": "a", "entities": SPANS}), "line 1: .* limit of 20 annotations"),
        (json.dumps({"text": "a", "spans": SPANS, "answer": "accept"}), "limit of 20 annotations"),
        (json.dumps({"data": {"text": "a"}, "annotations": [{"result": SPANS}]}), "limit of 20"),
        (gzip.compress(b"\n" * 2_000_000), "unpacks to over"),
        (zipped("a.txt", b"\n" * 2_000_000), "unpacks to over"),
        (zipped("a.txt.gz", gzip.compress(b"a")), "gzip within a zip"),
        (zipped("sheet.xml", b"<a/>"), "holds no file that ends in"),
        (zipped("a.txt", b"a")[:-10], "damaged zip"),
        (gzip.compress(b"Ada left.")[:-6], "damaged or cut short"),
        (b"Fine.\n" * 3000 + b"caf\xe9 noir", r"not UTF-8 \(near .*caf\\xe9 noir"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else repr(value)[:30],
)
def test_input_past_a_limit_or_damaged_is_refused(texts, monkeypatch, content, message):
    lower = {"RECORD_CHARACTERS": 4000, "ANNOTATIONS": 20, "UNPACKED_BYTES": 1_000_000}
    for name, value in lower.items():
        monkeypatch.setattr(limits, name, value)
    with pytest.raises(InputError, match=message):
        texts(content)


def test_nesting_that_overflows_the_parser_is_refused_too(texts):
    with pytest.raises(InputError, match="limit is 100 levels"):
        texts('{"text": "a", "x": ' + "[" * 1_000_000)


def test_half_a_character_is_an_input_error_in_python_too(tmp_path):
    with pytest.raises(InputError, match=r"the text: .* half a character"):
        Document("Ada \ud83d")
    with pytest.raises(InputError, match=r"entity 0: .* half a character"):
        Document("Ada", entities=[Entity(0, 3, "\ud83d")])
    with pytest.raises(InputError, match="half a character"):
        jpgraph.write([Document("Ada", extra={"note": "\ud83d"})], tmp_path / "out")
