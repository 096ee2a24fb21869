"""Workbooks, against openpyxl."""

import datetime as dt
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from openpyxl.worksheet.table import Table

moment = dt.datetime.fromisoformat


def test_written_cells_keep_their_values_and_are_never_formulas(tenon):
    columns = {
        "text": ["=1+1", None, " <é> "],
        "n": [1, None, 2**53 + 1],
        "x": [0.1, None, float("inf")],
        "ok": [True, None, False],
        "day": [dt.date(2024, 2, 29), None, dt.date(1800, 1, 1)],
        "at": [moment("2024-02-29T15:04:05.123"), None, None],
        "list": [[1, None], None, []],
    }
    pq.write_table(pa.table(columns), "in.parquet")
    tenon("convert", "in.parquet", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert sheet["A2"].data_type == "s"
    assert list(sheet.values) == [
        tuple(columns),
        ("=1+1", 1, 0.1, True, moment("2024-02-29"), columns["at"][0], "[1,null]"),
        (None,) * 7,
        (" <é> ", "9007199254740993", "inf", False, "1800-01-01", None, "[]"),
    ]


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_cells_are_read_as_stored_and_not_as_shown(tenon, epoch):
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.append(["other"])
    sheet = book.create_sheet("Sales")
    sheet.append(["A title"])
    sheet.append(["id", "share", "day", "at", "clock", "ok"])
    sheet.append(["007", 0.12345, dt.date(2024, 2, 29), moment("2024-02-29T15:04"), dt.time(9, 30), True])
    sheet.append(['a,"b"', 3, None, None, None, False])
    sheet["B3"].number_format = "0%"
    book.save("in.xlsx")
    assert tenon("convert", "in.xlsx", "--sheet", "Sales", "--skip-lines", 1).stdout.decode().splitlines() == [
        "id,share,day,at,clock,ok",
        "007,0.12345,2024-02-29,2024-02-29T15:04:00,09:30:00,true",
        '"a,""b""",3,,,,false',
    ]
    assert b"--sheet" in tenon("convert", "in.xlsx").stderr
    assert b'"Sales"' in tenon("convert", "in.xlsx", "--sheet", "Sails", status=2).stderr


def test_a_cut_off_workbook_is_named(tenon, tmp_path):
    openpyxl.Workbook().save("in.xlsx")
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "in.xlsx").read_bytes()[:-30])
    assert b"cut.xlsx" in tenon("convert", "cut.xlsx", status=1).stderr


def test_a_stored_number_keeps_its_value_beside_text_with_decimal_commas(tenon):
    book = openpyxl.Workbook()
    for row in (["number", "text"], [1.234, "2,5"], [5.678, "1.000,25"], [None, 300]):
        book.active.append(row)
    book.save("in.xlsx")
    for flags in ([], ["--decimal-comma"]):
        both = tenon("group", "in.xlsx", *flags, "--agg", "sum(number) as n, sum(text) as t")
        assert both.stdout == b"n,t\n6.912,1302.75\n"


def test_a_report_gives_the_rows_that_it_shows(tenon):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (
        ["region", "zip", "amount"],
        ["North", 2138, 3 * 19.9],
        [None, 10001, 100.5],
        ["Total", None, "=SUBTOTAL(109,C2:C3)"],
    ):
        sheet.append(row)
    sheet["B2"].number_format = "00000"
    sheet.merge_cells("A2:A3")
    sheet.add_table(Table(displayName="Sales", ref="A1:C4", totalsRowCount=1))
    chart = BarChart()
    chart.add_data(Reference(sheet, min_col=3, min_row=2, max_row=3))
    book.create_chartsheet("Chart", 0).add_chart(chart)
    book.save("in.xlsx")
    assert tenon("convert", "in.xlsx").stdout == b"region,zip,amount\nNorth,02138,59.7\nNorth,10001,100.5\n"
    refusal = tenon("convert", "in.xlsx", "-o", "in.xlsx", status=2).stderr
    assert all(lost in refusal for lost in (b'"Chart"', b"formulas", b"merged cells"))


def test_a_formula_that_was_never_calculated_is_named(tenon):
    book = openpyxl.Workbook()
    for row in (["n", "twice"], [2, "=A2*2"]):
        book.active.append(row)
    book.save("in.xlsx")
    assert b"B2" in tenon("group", "in.xlsx", "--agg", "sum(twice)", status=1).stderr
    assert tenon("select", "in.xlsx", "--columns", "n").stdout == b"n\n2\n"


def test_a_plain_workbook_may_be_sorted_in_place(tenon):
    book = openpyxl.Workbook()
    for row in (["n"], [2], [1]):
        book.active.append(row)
    book.save("in.xlsx")
    tenon("sort", "in.xlsx", "--by", "n", "-o", "in.xlsx")
    assert list(openpyxl.load_workbook("in.xlsx").active.values) == [("n",), (1,), (2,)]


def test_a_workbook_is_not_replaced_if_its_protection_or_printing_would_be_lost(tenon):
    book = openpyxl.Workbook()
    for row in (["n"], [2], ["tbd"]):
        book.active.append(row)
    book.active.protection.password = "secret"
    book.active.oddHeader.center.text = "Confidential"
    book.save("in.xlsx")
    refusal = tenon("sort", "in.xlsx", "--by", "n", "-o", "in.xlsx", status=2).stderr
    assert all(lost in refusal for lost in (b"protection", b"printed headers", b'cells in "n"'))


def test_check_takes_no_merged_number_for_a_key(tenon):
    book = openpyxl.Workbook()
    for row in (["id", "item"], [7, "pen"], [None, "pen"], [8, "pen"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save("in.xlsx")
    assert b"A2:A3" in tenon("check", "in.xlsx", "in.xlsx", "--on", "id", status=1).stderr
    assert b"--on item" in tenon("check", "in.xlsx", "in.xlsx").stdout


def test_a_sheet_is_fit_to_send(tenon):
    Path("in.csv").write_text("id,a long name,total,day\n123456789012,x,19.90,2024-02-29\n2,wider than its header,5.00,\n")
    tenon("convert", "in.csv", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["A1"].font.b, sheet["A2"].font.b, sheet.freeze_panes, sheet.auto_filter.ref) == (True, False, "A2", "A1:D3")
    assert [cell.number_format for cell in sheet[2]] == ["0", "General", "0.00", r"yyyy\-mm\-dd"]
    assert all(sheet.column_dimensions[name].width > least for name, least in zip("ABCD", [12, 21, 5, 10], strict=True))


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_sheets_are_added_and_replaced_and_the_rest_is_copied(tenon, epoch):
    book = openpyxl.Workbook()
    book.epoch, book.active.title = epoch, "Mine"
    book.active.append([1, "=Lost!A2"])
    book.active["A1"].number_format = "0.0%"
    chart = BarChart()
    chart.add_data(Reference(book.active, 1, 1))
    book.active.add_chart(chart)
    book.create_sheet("Lost").append(["old"])
    book.save("r.xlsx")
    with zipfile.ZipFile("r.xlsx") as before:
        parts = {name: before.read(name) for name in before.namelist()}
    Path("l.csv").write_text("k,day\n1,2024-02-29\n2,2024-03-01\n")
    Path("r.csv").write_text("k\n1\n3\n")
    join = "join", "l.csv", "r.csv", "--on", "k", "-o", "r.xlsx#Joined & 'kept' rows", "--unmatched-left", "r.xlsx#lost"
    sizes = []
    for _ in range(3):
        tenon(*join, "--unmatched-right", "./r.xlsx#Unused")
        sizes.append(Path("r.xlsx").stat().st_size)
    assert sizes[1] == sizes[2]
    book = openpyxl.load_workbook("r.xlsx")
    assert {sheet.title: list(sheet.values) for sheet in book} == {
        "Mine": [(1, "=Lost!A2")],
        "Lost": [("k", "day"), (2, moment("2024-03-01"))],
        "Unused": [("k",), (3,)],
        "Joined & 'kept' rows": [("k", "day"), (1, moment("2024-02-29"))],
    }
    assert book.sheetnames == ["Mine", "Lost", "Joined & 'kept' rows", "Unused"]
    assert (book["Mine"]["A1"].number_format, book["Lost"]["A1"].font.b, book.calculation.fullCalcOnLoad) == ("0.0%", True, True)
    with zipfile.ZipFile("r.xlsx") as after:
        changed = {name for name, content in parts.items() if after.read(name) != content}
    assert changed == {
        "[Content_Types].xml",
        "xl/_rels/workbook.xml.rels",
        "xl/workbook.xml",
        "xl/styles.xml",
        "xl/worksheets/sheet2.xml",
    }
    whole = Path("r.xlsx").read_bytes()
    tenon(*join, "--max-rows", "0", status=1)
    assert Path("r.xlsx").read_bytes() == whole


def test_a_replaced_sheet_leaves_nothing_stale(tenon, binary):
    book = openpyxl.Workbook()
    data, tabled = book.create_sheet("Data"), book.create_sheet("Tabled")
    book.active.append(["total"])
    book.active.append(["=SUM(Data!A:A)"])
    for sheet in data, tabled:
        sheet.append(["n"])
        sheet.append([1])
    data["A2"].comment, data.sheet_state = openpyxl.comments.Comment("secret", "someone"), "hidden"
    tabled.add_table(Table(displayName="T", ref="A1:A2"))
    book.save("b.xlsx")
    Path("a.csv").write_text("n\n5\n")
    assert b"hidden sheets were passed over" in tenon("count", "b.xlsx#[DT]*").stderr
    assert b"a table of Excel's" in tenon("convert", "a.csv", "-o", "b.xlsx#Tabled", status=2).stderr
    assert b"recalculate" in tenon("convert", "a.csv", "-o", "b.xlsx#Data").stderr
    assert b"since a sheet was replaced" in tenon("convert", "b.xlsx", status=1).stderr
    assert openpyxl.load_workbook("b.xlsx")["Data"].sheet_state == "visible"
    with zipfile.ZipFile("b.xlsx") as archive:
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())

    with subprocess.Popen([binary, "convert", "-", "-o", "b.xlsx#Slow"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as slow:
        slow.stdin.write(b"n\n" + b"1\n" * 900_000)  # which returns only once the run is under way
        tenon("convert", "a.csv", "-o", "b.xlsx#Fast")
        assert b"changed" in slow.communicate()[1]
    assert "Fast" in openpyxl.load_workbook("b.xlsx").sheetnames
