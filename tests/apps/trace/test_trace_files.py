"""The files that spillway-trace reads, refuses and replaces."""

import codecs
import gzip
import json
from pathlib import Path

import pytest
from traces import Trace, summary_of


@pytest.fixture
def text(programs):
    trace = Trace(ranks=2)
    for rank in range(2):
        trace.kernel("caf\u00e9", 0, 1e6, 4, rank=rank)
    return Path(trace.save()).read_text()


def test_a_trace_reads_the_same_however_it_was_saved(programs, text):
    pretty = json.dumps(json.loads(text), indent=2, sort_keys=True, ensure_ascii=False)
    more = {"other": {"traceEvents": [1], "x": [{"ph": "X"}]}, **json.loads(text), "last": [{}]}
    for content in (
        codecs.BOM_UTF8 + pretty.replace("\n", "\r\n").encode() + b"\r\n\r\n",
        gzip.compress(text.encode()),
        json.dumps(more).encode(),
    ):
        Path("my run.JSON").write_bytes(content)
        assert summary_of(programs, "my run.JSON") == summary_of(programs)


def test_a_trace_that_is_cut_off_anywhere_is_called_so(programs, text):
    for length in (*range(1, len(text), 41), len(text) - 2, len(text) - 1):
        Path("cut.json").write_text(text[:length])
        programs.fails('"cut.json" is cut off', "trace", "view", "cut.json")
    Path("cut.json").write_bytes(gzip.compress(text.encode())[:-30])
    programs.fails("is cut off", "trace", "summary", "cut.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("hello", "it is not JSON"),
        ("[1, 2]", "it is a JSON list"),
        ('{"passes": 3}', "has no trace events"),
        ('{"traceEvents": []}', "has no trace events"),
        ('{"traceEvents": [{"ph": "X", "name": "aten::mm"}]}', "another tool has recorded it"),
        ('{"a":' * 100_000, "nests more than 32 deep"),
        ('{"a": "' + "x" * 40_000_000, "more than 32 MiB"),
        ('{"traceEvents": [{"name": "spillway_trace", "args": {"version": 2}}]}', "version 2"),
    ],
    ids=range(9),
)
def test_a_foreign_file_is_refused_with_the_reason(programs, content, cause):
    Path("other.json").write_text(content)
    programs.fails(cause, "trace", "summary", "other.json")


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ('"dur": 1000000.0', '"dur": -1', 'impossible "dur"'),
        ('"dur": 1000000.0', '"dur": "long"', 'impossible "dur"'),
        ('"dur": 1000000.0', '"dur": null', "has no times"),
        ('"pid": 1', '"pid": 1e30', 'impossible "pid"'),
        ('"pid": 1', '"pid" 1', "its JSON is wrong at byte"),
    ],
)
def test_a_damaged_event_is_named(programs, text, good, bad, cause):
    Path("run.json").write_text(text.replace(good, bad))
    programs.fails(cause, "trace", "summary", "run.json")


def test_the_first_version_of_the_format_stays_readable(programs):
    summary = summary_of(programs, Path(__file__).with_name("version-1.json"))
    assert (summary["program"], len(summary["ranks"])) == ("spillway-heat", 2)
    assert {kernel["launch"]: kernel["calls"] for kernel in summary["kernels"]}["sine"] == 4


def test_a_page_replaces_an_earlier_page_but_nothing_else(programs, text):
    programs.run("trace", "view", "run.json")
    programs.run("trace", "view", "run.json", "-o", "run.html")
    programs.fails("is a page, not a trace", "trace", "summary", "run.html")
    Path("run.html").write_text("my thesis")
    programs.fails("exists. Pass --force", "trace", "view", "run.json")
    programs.run("trace", "view", "run.json", "--force")
    programs.fails("must end in .html", "trace", "view", "run.json", "-o", "run.json", status=2)
    Path("trace.html").write_text(text)
    programs.fails("is the trace itself", "trace", "view", "trace.html", "--force", status=2)


def test_wrong_usage_says_what_is_right(programs, text):
    programs.fails("No such file", "trace", "summary", "missing.json")
    programs.fails("no parts of a trace", "trace", "summary", ".")
    programs.fails("not one of summary, view, record", "trace", "show", "run.json", status=2)
    programs.fails("name one trace", "trace", "view", status=2)
    programs.fails("--json is for summary", "trace", "view", "run.json", "--json", status=2)
    programs.fails("record -o run.json -- ./program", "trace", "record", "true", status=2)
