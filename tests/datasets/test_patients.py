"""Patients, visits, dates and a table's other columns."""

import datetime
import io

import numpy as np
import openpyxl
import pytest
from saved_forms import dicom
from support import write

from fundus_core.datasets.patients import timeline
from fundus_core.datasets.scan import scan
from fundus_core.export.csv_tables import as_cells
from fundus_core.tasks.facts import carried_headers, entry_facts


def listed(folder, header, *cells):
    for number in range(len(cells)):
        write(folder / f"{number}.jpg", "pixels")
    rows = (f'{number}.jpg,"{cell}"' for number, cell in enumerate(cells))
    write(folder / "list.csv", "\n".join([f"File,{header}", *rows]))
    return scan(folder)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Date", ["2024-03-25", "2024-01-02 09:30:00"]),
        ("Visit date", ["25/03/2024", "02/01/2024"]),
        ("Exam date", ["3/25/2024", "1/2/2024"]),
        ("Date (DD/MM/YYYY)", ["25.3.24", "2.1.24"]),
        ("study_date", ["20240325", "20240102"]),
        ("Date", ["25 Mar 2024", "January 2, 2024"]),
    ],
)
def test_dates_as_people_write_them(tmp_path, header, cells):
    dataset = listed(tmp_path, header, *cells)
    assert ([x.visit for x in dataset.entries], dataset.problems) == (
        ["2024-03-25", "2024-01-02"],
        [],
    )
    assert timeline(dataset.entries) == ([1, 0], [0, pytest.approx(83 / 365.25)])
    assert dataset.entries[0].columns == ((header, cells[0]),)


def test_day_or_month_is_not_guessed(tmp_path):
    dataset = listed(tmp_path, "Date", "03/04/2024", "05/02/2024")
    assert [x.date for x in dataset.entries] == [None, None]
    assert "day or the month" in dataset.problems[0].text
    dataset.require(["diagnosis", "patient"])
    stated = listed(tmp_path, "Date (MM/DD/YYYY)", "03/04/2024", "05/02/2024")
    assert stated.entries[0].date == datetime.date(2024, 3, 4)


@pytest.mark.parametrize(
    "visits", [["10", "2", "1"], ["Year 1", "Month 6", "Baseline"], ["V10", "V9", "V1"]]
)
def test_visits_without_dates_have_an_order(tmp_path, visits):
    assert timeline(listed(tmp_path, "Visit", *visits).entries) == ([2, 1, 0], None)


def test_a_birthday_is_only_another_column(tmp_path):
    (entry,) = listed(tmp_path, "Date of birth", "1950-01-02").entries
    assert (entry.date, entry.columns) == (None, (("Date of birth", "1950-01-02"),))


def test_cells_pass_as_a_spreadsheet_shows_them(tmp_path):
    write(tmp_path / "a.jpg", "pixels")
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["File", "Patient", "Date", "Site", "MD", "Call", "Notes", "Notes"])
    sheet.append(["a.jpg", 7, datetime.datetime(2024, 3, 4), "007", -3.2, "x", "-ve", "+1+1"])
    sheet["B2"].number_format = "000"
    book.save(content := io.BytesIO())
    write(tmp_path / "list.xlsx", content.getvalue())
    (entry,) = scan(tmp_path).entries
    facts = entry_facts(entry)
    assert (facts["patient"], facts["visit"]) == ("007", "2024-03-04")
    assert list(as_cells(facts["columns"]).values()) == [
        "2024-03-04",
        "007",
        "-3.2",
        "x",
        "'-ve",
        "'+1+1",
    ]
    assert list(carried_headers([entry], ["call"]).values())[3:] == [
        "Call (your table)",
        "Notes",
        "Notes (8)",
    ]


def test_dicom_groups_and_orders_without_giving_its_identifier_away(tmp_path):
    people = [("MRN-4711", "20250102"), ("MRN-4711", "20230102"), ("MRN-9", "20240102")]
    people += [("ANONYMOUS", "20240102"), ("", "")]
    for number, (person, day) in enumerate(people):
        content = dicom(np.zeros((8, 8, 3), np.uint8), PatientID=person, StudyDate=day)
        write(tmp_path / f"IM{number}", content)
    later, earlier, other, *unknown = entries = scan(tmp_path).entries
    assert later.person == earlier.person != other.person
    assert [entry.person for entry in unknown] == [None, None]
    assert timeline([later, earlier])[0] == [1, 0]
    assert entry_facts(later) == {"patient": None, "visit": None, "columns": {}}
    assert "4711" not in repr([vars(entry) for entry in entries]).replace(
        later.dicom_patient, ""
    ).replace(str(tmp_path), "")


def test_grape_has_visits_and_both_sheets_columns(tmp_path):
    baseline = (book := openpyxl.Workbook()).active
    baseline.append(
        ["Subject Number", "Laterality", "Category of Glaucoma", "OCT", None, "Corresponding CFP"]
    )
    baseline.append([None, None, None, "S", "I"])
    baseline.append([4, "OD", "OAG", 90, 60, "4_OD_1.jpg"])
    later = book.create_sheet()
    later.append(
        [
            "Subject Number",
            "Laterality",
            "Visit Number",
            "Interval Years",
            "Corresponding CFP",
            "VF",
        ]
    )
    later.append([None, None, None, None, None, 0, 1])
    later.append([4, "OD", 3, 1.5, "4_OD_3.jpg", 21, -1])
    book.save(tmp_path / "grape.xlsx")
    write(tmp_path / "CFPs/4_OD_3.jpg", "pixels")
    (entry,) = scan(tmp_path).entries
    assert (entry.patient, entry.visit, entry.years) == ("4", "3", 1.5)
    assert dict(entry.columns).items() >= {"OCT I (baseline)": "60", "VF 1": "-1"}.items()
