"""Routines, rows, the durable record and the results, with no desktop."""

import csv
import datetime
import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omnitool import routines
from omnitool.errors import InputError
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.routines import Order, RowResult, dump_routine, parse_routine
from omnitool.routines.moves import Commits, moves_of
from omnitool.routines.progress import open_progress
from omnitool.routines.results import write_junit, write_results
from omnitool.routines.rows import Row, read_rows
from omnitool.routines.template import escaped, fill, generalised, pieces

ROUTINE = parse_routine("""
params: [name, zip code]
steps:
- {action: type, target: Name, text: "{name} {zip code}"}
- {action: click, target: Save}
- {action: read, name: id, target: Record}
""")
COLUMNS = ROUTINE.params
VALUES = [{"name": "O'Brien, Zoë", "zip code": "00123"}, {"name": "Müller", "zip code": "04109"}]
TRICKY = st.lists(st.sampled_from(["{", "}", "{a}", "secret:", "PIN", "{secret:PIN}", "ü", " ", "0"])).map("".join)


def rows_of(data, **options):
    Path("rows.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_rows("rows.csv", COLUMNS, **options).rows


def test_texts_and_labels_load_as_they_are_written():
    routine = parse_routine("""
params: [no]
steps:
- {action: type, target: 7, text: 00123}
- {action: click, target: no, count: 2}
- {action: click, target: [10, 20]}
- action: type
  text: {no}
- {action: type, text: null}
- {action: set_cells, cells: {A1: 00123, A2: 5, A3: "5"}}
""")
    first, second, third, fourth, fifth, cells = (step.do for step in routine.steps)
    assert (first.target, first.text, second.target, second.count, third.target) == ("7", "00123", "no", 2, (10, 20))
    assert (fourth.text, fifth.text, cells.cells) == ("{no}", "null", {"A1": "00123", "A2": 5, "A3": "5"})
    assert parse_routine(dump_routine(routine)) == routine


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs `steps:`"),
        ("steps: [{action: type, text: '{nmae}'}]", "step 1 uses {nmae}"),
        ("steps: [{action: type, text: 'a { b'}]", "not closed"),
        ("steps: [{action: wait}, {action: click, targte: OK}]", "step 2 target: it is missing"),
        ("steps: [{target: OK}]", "step 1: it needs an action"),
        ("steps:\n- action: click\n   target: x", "line 3"),
        ("version: 2\nsteps: []", "version 2"),
        ("a: &a [x, x]\nsteps: [*a, *a]", "alias"),
        ("steps: []\nsteps: []", "line 2"),
    ],
)
def test_a_bad_routine_is_refused_with_its_place(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_routine(text)


@given(st.text(st.characters(exclude_categories=("Cc", "Cs")), max_size=30))
def test_any_text_survives_saving(text):
    routine = routines.Routine(steps=[{"action": "type", "text": escaped(text)}], name="r", example={"a": text})
    again = parse_routine(dump_routine(routine))
    assert again == routine
    assert fill(again.steps[0].do.text, {}) == text


@given(TRICKY, TRICKY)
def test_a_value_never_expands(one, other):
    parts = pieces("{{{a}{b} {secret:KEY}", {"a": one, "b": other})
    assert "".join(parts) == f"{{{one}{other} {{secret:KEY}}"
    assert [name for part in parts for name in PLACEHOLDER.findall(part)] == ["KEY"]


def test_only_whole_values_become_parameters():
    assert generalised("Saved 12 of 123, 12.5 {x}", {"n": "12"}) == "Saved {n} of 123, 12.5 {{x}}"


@pytest.mark.parametrize(
    ("steps", "commits"),
    [
        ("{action: click, target: New}, TYPE, {action: click, target: Buchung}, {action: click, target: X}", [3, 4]),
        ("TYPE, {action: key, keys: tab}, {action: click, target: Next}, {action: key, keys: ctrl+s}", [4]),
        ("{action: type, text: a, enter: true}, {action: expect, text: b}", [1]),
        ("TYPE, {action: click, target: Tab 2}, {action: click, target: Go, commit: true}", [3]),
        ("TYPE, TYPE", [2]),
    ],
)
def test_whatever_might_commit_counts_as_a_commit(steps, commits):
    routine = parse_routine(f"steps: [{steps.replace('TYPE', '{action: type, text: a}')}]")
    assert [move.index + 1 for move in Commits(routine, moves_of(routine.steps)).likely] == commits


@pytest.mark.parametrize(
    "data",
    [
        'name,zip code\n"O\'Brien, Zoë",00123\nMüller,04109',
        "\ufeffCustomers of May;;\r\n\r\nZIP_Code;Note;NAME \r\n00123;;O'Brien, Zoë\r\n;;\r\n04109;x; Müller\r\n",
        "sep=;\nname;zip code\nO'Brien, Zoë;00123\nname;zip code\nMüller;04109\n".encode("cp1252"),
        "Name\tZip code\rO'Brien, Zoë\t00123\rMu\u0308ller\t04109\r".encode("utf-16"),
    ],
)
def test_rows_as_people_save_them(data):
    assert [(row.values, row.problem) for row in rows_of(data)] == [(values, "") for values in VALUES]


CELL = st.text("aü'\",; 0\n=", min_size=1).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=3), st.sampled_from(",;\t|"))
def test_rows_come_back_as_they_were_written(tmp_path_factory, rows, separator):
    with (path := tmp_path_factory.getbasetemp() / "any.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([COLUMNS, *rows])
    assert [row.cells for row in read_rows(path, COLUMNS).rows] == rows


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("name,zip\nA,1", "no column 'zip code'. Its header has: name, zip"),
        ("name,Name,zip code\nA,B,1", "two columns"),
        ("name,zip code\n", "no rows"),
        ('name,zip code\n"A,1\nB,2', "row 2: a quote is not closed"),
        ("name,zip code\nИванов,1".encode("cp1251"), "--encoding"),
        (b"PK\x03\x04 cut off", "damaged"),
    ],
)
def test_unusable_rows_are_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        rows_of(data)


def test_a_doubtful_row_is_set_aside_before_anything_is_played():
    rows_of('name,zip code\nSmith, Jo,1\n"two\nlines",2\n"a\tb",3\nShort\n#N/A,5\nFine,6\nSum,\nx,9\nTotal,')
    results = routines.prepare(ROUTINE, Order(rows=Path("rows.csv"))).results
    causes = {2: "more cells", 3: "press Enter", 4: "press Tab", 5: "ends before", 6: "#N/A", 8: "totals"}
    assert {line: causes[line] in result.detail for line, result in results.items()} == dict.fromkeys(causes, True)


def test_a_workbook_gives_what_its_cells_show():
    book, day = openpyxl.Workbook(), datetime.date(2027, 3, 4)
    cases = [(123, "00000", "00123"), (0.1 + 0.2, "General", "0.3"), (1234.5, '#,##0.00 "€"', "1234.50")]
    cases += [(day, "dd.mm.yyyy", "04.03.2027"), (day, "mm-dd-yy", "2027-03-04"), (0.15, "0%", "15%")]
    cases += [("007", "@", "007"), (12345, "000-000", "012-345"), ("=1+1", "General", "#NOT CALCULATED")]
    book.active.append(["Notes"])
    sheet = book.create_sheet("May")
    for row in (["A title"], [], ["Name", "Zip code"], *(["x", value] for value, _, _ in cases)):
        sheet.append(row)
    for line, (_, style, _) in enumerate(cases, 4):
        sheet.cell(line, 2).number_format = style
    book.save("rows.xlsx")
    rows = read_rows("rows.xlsx", COLUMNS).rows
    assert [row.values["zip code"] for row in rows] == [shown for _, _, shown in cases]
    assert [row.line for row in rows if row.problem] == [12]


def test_columns_may_have_other_headings():
    data = "Februar;;\n;;\nKunde;PLZ;Notiz\nMüller;04109;"
    with pytest.raises(InputError, match=r"header has: Kunde, PLZ, Notiz.*--column name="):
        rows_of(data)
    order = Order(rows=Path("rows.csv"), headings={"Name": "kunde", "zip_code": "PLZ"})
    assert [row.values for row in routines.prepare(ROUTINE, order).table.rows] == VALUES[1:]


@pytest.mark.parametrize(
    ("value", "example", "typed"),
    [
        (2145.49, "1250,00", "2145,49"),
        (2145.49, "1,250", "2145.49"),
        ("1.250", "12,50", "1.250"),
        (datetime.date(2027, 3, 4), "04.01.2027", "04.03.2027"),
        (datetime.date(2027, 3, 4), "1/13/27", "03/04/27"),
        (datetime.date(2027, 3, 4), "01/02/2027", "2027-03-04"),
    ],
)
def test_a_workbooks_numbers_and_dates_are_written_as_the_program_was_shown_them(value, example, typed):
    book = openpyxl.Workbook()
    book.active.append(["a"])
    book.active.append([value])
    book.active["A2"].number_format = "mm-dd-yy" if isinstance(value, datetime.date) else "General"
    book.save("rows.xlsx")
    assert read_rows("rows.xlsx", ["a"], example={"a": example}).rows[0].values == {"a": typed}


def table(*names):
    return [Row(line, {"name": name, "zip": name.upper()}) for line, name in enumerate(names, 2)]


def test_the_record_knows_rows_by_their_values_and_never_retries_a_commit():
    path, rows = Path("record.jsonl"), table("done", "twice", "cut", "claimed", "failed", "twice")
    with open_progress(path, rows) as progress:
        for row in rows[:5]:
            progress.claim(row)
        for row in rows[:2]:
            progress.finish(row, RowResult(status="done"))
        progress.committing(rows[2])
        progress.committing(rows[3])
        progress.committing(rows[3], possible=False)
        progress.finish(rows[4], RowResult(status="failed"))
        with pytest.raises(InputError, match="Another batch"), open_progress(path, rows):
            pass
    with path.open("a") as file:
        file.write('{"id": 4, "sta')
    rows = table("new", "twice", "twice", "failed", "claimed", "cut", "done")
    with open_progress(path, rows) as progress:
        assert [row.values["name"] for row in progress.pending()] == ["new", "twice", "failed", "claimed"]
        assert progress.untidy
        progress.settle(7, entered=False)
        assert rows[5] in progress.pending()
    with open_progress(path, rows, restart=True) as progress:
        assert progress.pending() == rows


def test_a_row_that_was_corrected_after_it_was_entered_is_not_entered_again():
    with open_progress(Path("record.jsonl"), rows := table("a", "b")) as progress:
        for row in rows:
            progress.finish(row, RowResult(status="done"))
    with open_progress(Path("record.jsonl"), [Row(2, {"name": "aa", "zip": "A"}), *table("x", "next")[1:]]) as progress:
        assert [row.values["name"] for row in progress.pending()] == ["next"]
        assert progress.results[2].status == "check"


def test_results_hold_no_formula_and_tell_a_wrong_program_from_a_lost_target():
    rows_of("name,zip code\n=cmd|'/c calc'!A1,-12.50\n@x,00123\nc,3\nd,4")
    batch = routines.prepare(ROUTINE, Order(rows=Path("rows.csv")))
    batch.folder, batch.results = Path(), {
        2: RowResult(status="done", values={"id": "+1+1"}),
        3: RowResult(status="check", cause="wrong", detail="<no> \x07"),
        4: RowResult(status="failed", cause="not_found"),
    }  # fmt: skip
    write_results(batch, Path("out.csv"))
    write_results(batch, Path("out.xlsx"))
    write_junit(batch, Path("out.xml"))
    lines = list(csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert lines[1] == ["2", "done", "'=cmd|'/c calc'!A1", "-12.50", "'+1+1", ""]
    assert [line[1] for line in lines[2:]] == ["check this", "failed", "pending"]
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"} and "00123" in [cell.value for cell in cells]
    verdicts = [
        (child.tag, child.get("type")) for case in ElementTree.parse("out.xml").iter("testcase") for child in case
    ]
    verdicts = [verdict for verdict in verdicts if verdict[0] != "system-out"]
    assert verdicts == [("failure", "WrongResult"), ("error", "TargetNotFound"), ("skipped", None)]
    assert json.loads(json.dumps(batch.summary()))["exit_code"] == 1
    batch.done_before = {2}
    write_junit(batch, Path("out.xml"))
    assert ElementTree.parse("out.xml").getroot().get("skipped") == "2"
