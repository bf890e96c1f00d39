"""A clinic's table is read as it was meant, or else named with the reason."""

import io
import random
import re
import time
import tracemalloc
import zipfile

import openpyxl
import pytest
from support import write
from table_files import text, workbook

from fundus_core.api.entries import find_entries
from fundus_core.datasets import sheets
from fundus_core.datasets.entry import ACCURACY_FACTS, FACTS
from fundus_core.datasets.scan import scan
from fundus_core.errors import FundusError
from fundus_core.tasks.evaluation import unseen_labelled

G, N, S = "glaucoma", "normal", "suspect"


@pytest.fixture
def read(tmp_path):
    """Scans photographs 1.jpg to 4.jpg beside a table."""
    for number in range(1, 5):
        write(tmp_path / f"{number}.jpg", "pixels")

    def with_table(content, name="list.csv", **columns):
        write(tmp_path / name, content)
        return scan(tmp_path, columns=columns)

    return with_table


def column(header, *values):
    rows = ([f"{number}.jpg", str(value)] for number, value in enumerate(values, 1))
    return text([["File", f'"{header}"'], *rows])


def values(dataset, fact="diagnosis"):
    return [getattr(entry, fact) for entry in dataset.entries]


def said(dataset):
    return "\n".join(dataset.notes + [problem.text for problem in dataset.problems])


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Label (0=glaucoma, 1=normal)", "0011"),
        ("Label [0: glaucoma; 1: no glaucoma]", "0011"),
        ("Label 0=glaucoma 1=normal", "0011"),
        ("Label: 0 = glaucoma / 1 = normal", "0011"),
        ("Label (0-glaucoma, 1-healthy)", "0011"),
        ("Label (glaucoma=0, normal=1)", "0011"),
        ("Diagnosis\n(1 for normal, 2 for POAG)", "2211"),
        ("Glaucoma (1=yes, 2=no)", "1122"),
        ("Label(Glaucoma=1)", "1100"),
        ("Glaucoma (0/1)", "1100"),
        ("Glaucoma (1=absent, 2=present)", "2211"),
        ("Glaucoma (Y/N)", "YYNN"),
        ("Final Diagnosis", "GGNN"),
        ("glaucoma_status", "1100"),
    ],
)
def test_a_header_says_what_its_codes_mean(read, header, cells):
    dataset = read(column(header, *cells))
    assert (values(dataset), dataset.problems) == ([G, G, N, N], [])


def test_a_legend_may_be_a_title_and_may_explain_sides(read):
    table = '"0 = glaucoma, 1 = normal"\nFile,Label,"Eye (1=right, 2=left)"\n1,0,1\n2,1,2\n'
    dataset = read(table)
    assert (values(dataset)[:2], values(dataset, "side")[:2]) == ([G, N], ["OD", "OS"])


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Class", "1122", [None] * 4),
        ("Label (1=normal)", "1100", [None] * 4),
        ("Label (0=glaucoma, 1=other)", "0011", [G, G, None, None]),
        ("Diagnosis", ["glaucoma?", "?normal", "(glaucoma)", G], [None, None, None, G]),
        ("Label", [">0", ".1", "1?", "0"], [None, None, None, N]),
    ],
)
def test_doubt_is_reported(read, header, cells, expected):
    dataset = read(column(header, *cells))
    assert values(dataset) == expected
    assert ["is unclear" in problem.text for problem in dataset.problems] == [True]


@pytest.mark.parametrize(
    "header",
    [
        "Glaucoma (family history)",
        "Glaucoma [mother]",
        "Family glaucoma",
        "Glaucoma (5-year risk)",
        "Glaucoma (1=family history)",
        "Diagnosis (diabetes)",
        "Label (Y=normal, N=glaucoma)",
    ],
)
def test_a_header_about_something_else_is_named_and_can_be_assigned(read, header):
    table = column(header, "yes", "yes", "no", "no")
    dataset = read(table)
    assert values(dataset) == [None] * 4
    assert re.match(rf"list.csv: .* No column clearly gives.*{re.escape(header)}", said(dataset))
    assert values(read(table, diagnosis=header.upper())) == [G, G, N, N]


@pytest.mark.parametrize("header", ["Disc (DDLS)", "Disc", "Cup (mm2)", "Cup"])
def test_grades_are_not_masks(read, header):
    dataset = read(f"File,Diagnosis,{header}\n1,yes,4\n2,yes,3\n3,no,0.4\n4,no,1\n")
    assert (values(dataset), dataset.problems) == ([G, G, N, N], [])
    assert values(dataset, "drawing") == [None] * 4
    assert said(dataset).endswith(f'Other columns: "{header}".')


def test_a_listed_photograph_is_never_a_mask(read):
    dataset = read("File,Disc mask\n1,2\n2,1\n")
    assert values(dataset, "drawing") == [None] * 4
    assert "is one of the photographs" in said(dataset)


def test_masks_may_have_their_photographs_names(read, tmp_path):
    mask = write(tmp_path / "Masks_Cropped/1.jpg", "pixels")
    dataset = read("File,Disc mask\n1,1.jpg\n")
    assert (len(dataset.entries), dataset.entries[0].drawing.disc) == (4, mask)


@pytest.mark.parametrize("later", ["", '"thin', '5"'])
def test_an_unclosed_quote_is_reported(read, later):
    dataset = read(f'File,Diagnosis,Notes\n1,yes,\n2,no,"pale\n3,yes,\n4,no,{later}\n')
    assert values(dataset) == [None] * 4
    assert 'quote (") in row 3 is not closed' in dataset.problems[0].text


def test_quotes_that_hide_nothing_are_no_problem(read):
    dataset = read('File,Dx,Notes\n1,yes,"pale,\nthin, notched, 2 clock hours"\n2,no,"big" cup\n')
    assert (values(dataset)[:2], dataset.problems) == ([G, N], [])


@pytest.mark.parametrize(
    ("name", "other", "cells", "fact"),
    [
        ("normal/a.jpg", "glaucoma/b.jpg", "glaucoma,,", "diagnosis"),
        ("non-glaucoma_1.jpg", "glaucoma_2.jpg", "glaucoma,,", "diagnosis"),
        ("Im001_ACRIMA.jpg", "b.jpg", "glaucoma,,", "diagnosis"),
        ("a_OS.jpg", "b.jpg", ",OD,", "side"),
        ("left/a.jpg", "right/b.jpg", ",OD,", "side"),
        ("test/a.jpg", "train/b.jpg", ",,train", "split"),
    ],
)
def test_a_table_may_not_contradict_a_name_or_folder(tmp_path, name, other, cells, fact):
    path = write(tmp_path / name, "pixels")
    write(tmp_path / other, "pixels")
    write(tmp_path / "list.csv", f"file,diagnosis,eye,split\n{name},{cells}\n")
    for dataset in (scan(tmp_path), scan(path)):
        assert [getattr(e, fact) for e in dataset.entries if e.path == path] == [None]
        assert [problem.facts for problem in dataset.problems] == [{fact}]
        assert "list.csv, row 2" in dataset.problems[0].text


def test_a_projects_name_in_every_file_contradicts_nothing(tmp_path):
    write(tmp_path / "glaucoma_study_1.jpg", "pixels")
    write(tmp_path / "list.csv", "file,diagnosis\nglaucoma_study_1,normal\n")
    assert values(scan(tmp_path)) == [N]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("ID,Normal,Glaucoma,Suspect\n1,0,1,0\n2,1,0,0\n3,0,0,1\n4,0,0,0", [G, N, S, None]),
        ("File,Healthy,POAG,NTG\n1,,x,\n2,x,,\n3,,,x\n4,,,", [G, N, G, None]),
        ("File,Glaucoma,Suspect\n1,1,0\n2,0,0\n3,0,1\n4,,", [G, N, S, None]),
        ("File,Glaucoma,Control\n1,1,\n2,0,May\n3,1,\n4,0,", [G, N, G, N]),
        ("File,Label,Diagnosis\n1,1,POAG\n2,0,normal\n3,1,NTG\n4,0,healthy", [G, N, G, N]),
        ("ID,Scan,Dx\n4,1.jpg,G\n3,2.jpg,N\n2,3.jpg,G\n1,4.jpg,N", [G, N, G, N]),
        ("File,Label\n1.0,1.0\n2,0\n3,1\n4,0\nTotal,2", [G, N, G, N]),
        ("File,No glaucoma,Eye ID\n1,0,7\n2,1,8\n3,0,9\n4,1,10", [None, N, None, N]),
        ("Clinic list, May\nID,Glaucoma\n1,1\n2,0\n3,1\n4,0", [G, N, G, N]),
    ],
)
def test_other_ways_to_lay_out_a_table(read, table, expected):
    dataset = read(table)
    assert (values(dataset), dataset.problems) == (expected, [])


def test_one_line_says_how_a_table_was_read(read):
    assert read("ID,Study Eye,Final Diagnosis,IOP\n1,OS,1,21\n2,OD,0,14\n").notes == [
        'list.csv: read "ID" as file, "Final Diagnosis" as diagnosis (0 = normal, 1 = glaucoma), '
        '"Study Eye" as side. Other columns: "IOP".'
    ]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("old.xls", "bytes", "Save it as .xlsx or CSV"),
        ("bad.xlsx", "bytes", "damaged"),
        ("blank.csv", " \n", "is empty"),
        ("new.csv", "file,diagnosis", "no rows"),
        ("bare.csv", "1.jpg,glaucoma\n2.jpg,normal", "no header row"),
        ("costs.csv", "item,price\nlens,30", "names the photographs"),
        ("labels/list.csv", "file,label\n1.jpg,1", "No photograph lies in or below its folder"),
        ("results.csv", "file,p_glaucoma\n1.jpg,0.2", "results"),
        ("two.csv", "OD photo,OS photo,Dx\n1.jpg,2.jpg,G", "could both be the file"),
    ],
)
def test_a_table_that_is_not_used_is_named_with_the_reason(read, name, content, reason):
    dataset = read(content, name)
    assert re.fullmatch(rf"{name}: not used\. .*{reason}.*", said(dataset))
    assert values(dataset) == [None] * 4


def test_skipped_pictures_are_named_and_stop_nothing(read, tmp_path):
    write(tmp_path / "raw/eye.CR2", "pixels")
    write(tmp_path / "mask study/eye.jpg", "pixels")
    dataset = read("bytes", "old.xls")
    assert "Skipped raw/eye.CR2: Camera RAW" in said(dataset)
    assert "named for masks: mask study." in said(dataset)
    dataset.require(FACTS)


def test_a_column_stops_only_the_jobs_that_need_it(read, tmp_path, capsys):
    dataset = read("File,Set,Glaucoma\n1,A,1\n2,B,1\n3,A,0\n4,B,0\n")
    assert len(dataset.problems) == 1
    assert [e.diagnosis for e in find_entries([tmp_path], needs=ACCURACY_FACTS)] == [G, G, N, N]
    with pytest.raises(FundusError, match="depends on the split"):
        find_entries([tmp_path], needs=["split"])
    capsys.readouterr()
    assert find_entries([tmp_path], ["split="], needs=["split"])
    assert capsys.readouterr().err.endswith('Other columns: "Set".\n')


def test_a_patients_number_may_be_written_with_a_point(read):
    assert values(read(column("Patient", "7", "7.0")), "patient")[:2] == ["7", "7"]


def test_a_validation_set_is_held_out(read):
    dataset = read(column("Split", "train", "val", "Validation", "test"))
    assert values(dataset, "split") == ["train", "test", "test", "test"]


def test_a_row_without_a_picture_matters_only_if_a_photograph_lacks_a_row(read):
    read(column("Label", 1, 1, 0, 0, 1)).require(FACTS)
    with pytest.raises(FundusError, match="diagnosis"):
        read("File,Label\n1,1\n2,1\n3,0\n44,0\n").require(FACTS)


def test_assigned_columns_replace_the_usual_ones(read, tmp_path):
    read("Nr,File,Label,Befund=neu,Auge\n1,4,0,1,R\n2,3,1,0,L\n")
    entries = find_entries([tmp_path], ["file=nr", "diagnosis=Befund=neu", "Eye=Auge"], needs=FACTS)
    assert [(e.diagnosis, e.side) for e in entries[:2]] == [(G, "OD"), (N, "OS")]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["diagnosis=Lable"], 'no column "Lable".*"File", "Label"'),
        (["colour=Label"], "The roles are file, diagnosis"),
        (["diagnosis"], "ROLE=HEADER"),
        (["diagnosis=File", "diagnosis=Label"], "two headers"),
        (["diagnosis=Label", "side=label"], "two roles"),
    ],
)
def test_a_wrong_assignment_is_refused(read, tmp_path, columns, message):
    read(column("Label", 1, 0))
    with pytest.raises(FundusError, match=message):
        find_entries([tmp_path], columns)


def test_missing_labels_are_not_blamed_on_training(read):
    with pytest.raises(FundusError, match="No photograph here is labelled"):
        unseen_labelled(read(column("Outcome", 1, 0)).entries, [])


def test_a_workbooks_stated_size_is_ignored(read):
    rewritten = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["File", "Label"], [1, 1], [2, 0]]))) as old,
        zipfile.ZipFile(rewritten, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'ref="A1:B3"', b'ref="A1"'))
    assert values(read(rewritten.getvalue(), "list.xlsx"))[:2] == [G, N]


def test_a_stray_cell_costs_no_memory(read, monkeypatch):
    book = openpyxl.load_workbook(io.BytesIO(workbook([["File", "Label"], [1, 1], [2, 0]])))
    book.active["XFD1048576"] = "x"
    book.save(saved := io.BytesIO())
    tracemalloc.start()
    dataset = read(saved.getvalue(), "list.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (values(dataset)[:2], peak < 10**7) == ([G, N], True)
    monkeypatch.setattr(sheets, "MAX_CELLS", 1000)
    assert "limit of 1,000 cells" in said(read(saved.getvalue(), "list.xlsx"))


def test_repeated_names_are_scanned_in_linear_time(tmp_path):
    def seconds(count):
        names = [f"p{patient}/OD.jpg" for patient in range(count)]
        for name in names:
            write(tmp_path / str(count) / name, "pixels")
        write(tmp_path / f"{count}/list.csv", text([["file", "dx"], *([n, G] for n in names)]))
        start = time.process_time()
        assert values(scan(tmp_path / str(count))) == [G] * count
        return time.process_time() - start

    assert seconds(2000) < 30 * seconds(200)


@pytest.mark.parametrize("seed", range(30))
def test_order_separator_codes_and_other_columns_change_nothing(read, seed):
    chance = random.Random(seed)
    truth = [chance.choice([G, N, S]) for _ in range(4)]
    codes = dict(zip([G, N, S], chance.sample("0123", 3), strict=True))
    legend = ", ".join(f"{code}={name}" for name, code in codes.items())
    columns = [
        [chance.choice(["File", "ID", "Image name"]), *"1234"],
        [f'"Label ({legend})"', *(codes[name] for name in truth)],
        ["Glaucoma (family history)", *chance.choices("01", k=4)],
        ["Disc", *chance.choices("1234", k=4)],
        ["Notes", *chance.choices(['"a, b; c"', "", '"two\nlines"'], k=4)],
    ]
    header, *rows = map(list, zip(*chance.sample(columns, 5), strict=True))
    dataset = read(text([header, *chance.sample(rows, 4)], chance.choice(",;\t|")))
    assert (values(dataset), dataset.problems, len(dataset.notes)) == (truth, [], 1)
