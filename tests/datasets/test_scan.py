"""The readers, on small folders in each set's layout."""

import json
import unicodedata

import numpy as np
import pytest
from support import round_mask, write
from table_files import text, workbook

from fundus_core.anatomy.measures import vertical_cdr
from fundus_core.anatomy.outlines import circle
from fundus_core.datasets.patients import patient_groups
from fundus_core.datasets.scan import scan
from fundus_core.photos.read import read_photograph
from fundus_core.training.holdout import held_out

PICTURE = np.full((100, 120, 3), 90, np.uint8)
CENTER = np.array([60, 50])
DISC, CUP = (round_mask(PICTURE.shape, CENTER, radius) for radius in (40, 20))


def facts(folder, *names):
    dataset = scan(folder)
    assert dataset.problems == []
    return {e.path.name: tuple(getattr(e, name) for name in names) for e in dataset.entries}


def outlines_of(path):
    """Read from the one file, as `fundus explain FILE` does."""
    return scan(path).entries[0].drawing.read(read_photograph(path), "dataset")


def assert_outlined(path):
    outlines = outlines_of(path)
    assert (*outlines.center, outlines.diameter) == pytest.approx((60, 50, 80.5), abs=0.8)
    assert vertical_cdr(outlines) == pytest.approx(0.5, abs=0.01)


def test_rim_one_dl(tmp_path):
    images = tmp_path / "RIM-ONE_DL_images"
    first = write(images / "partitioned_randomly/test_set/glaucoma/r3_G-1-R_left_half.png", PICTURE)
    write(images / "partitioned_randomly/training_set/normal/r1_Im001.png", PICTURE)
    write(images / "partitioned_by_hospital/test_set/normal/r1_Im001.png", PICTURE)
    for part, mask in {"Disc": DISC, "Cup": CUP}.items():
        write(
            tmp_path / f"RIM-ONE_DL_reference_segmentations/glaucoma/{first.stem}-1-{part}-T.png",
            mask,
        )
    assert len(scan(tmp_path).entries) == 2
    assert facts(tmp_path, "diagnosis", "side", "split") == {
        first.name: ("glaucoma", "OD", "test"),
        "r1_Im001.png": ("normal", None, "train"),
    }
    assert facts(images / "partitioned_by_hospital", "split") == {"r1_Im001.png": ("test",)}
    assert_outlined(first)


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("Drishti-GS1_diagnosis.xlsx", [["File", "Total"], ["drishtiGS_003'", "Glaucomatous"]]),
        ("Training/GT/Notching___Image__level_decisions.xlsx", [["IMAGE", "TILT"], [3, "N", "G"]]),
    ],
)
def test_drishti_takes_three_experts_of_four(tmp_path, table, rows):
    path = write(tmp_path / "Test/Images/drishtiGS_003.png", PICTURE)
    for part, mask in {"OD": DISC, "cup": CUP}.items():
        soft = np.maximum(mask // 255 * 191, round_mask(PICTURE.shape, CENTER, 47) // 2)
        soft[50, 60] = 255
        write(tmp_path / f"Test/Test_GT/{path.stem}/SoftMap/{path.stem}_{part}segSoftmap.png", soft)
    write(tmp_path / table, workbook(rows))
    assert facts(tmp_path, "dataset", "diagnosis", "split") == {
        path.name: ("DRISHTI-GS1", "glaucoma", "test")
    }
    assert_outlined(path)


@pytest.mark.parametrize(
    "masks", ["Annotation-Training400/Disc_Cup_Masks/Glaucoma", "Annotation", "masks"]
)
def test_refuge(tmp_path, masks):
    path = write(tmp_path / "Training400/Glaucoma/g0001.jpg", PICTURE)
    write(tmp_path / masks / "g0001.bmp", 255 - DISC // 255 * 127 - CUP // 255 * 128)
    assert [entry.path for entry in scan(tmp_path).entries] == [path]
    assert facts(tmp_path, "dataset", "diagnosis") == {"g0001.jpg": ("REFUGE", "glaucoma")}
    assert_outlined(path)


def test_g1020(tmp_path):
    shapes = [
        {"label": "discLoc", "points": [[0, 0], [110, 95]]},
        {"label": "disc", "points": circle(CENTER, 40)[::4].tolist()},
        {"label": "cup", "points": circle(CENTER, 20)[::4].tolist()},
    ]
    for number, drawn in enumerate([shapes, shapes[:2]]):
        write(tmp_path / f"Images/image_{number}.jpg", PICTURE)
        write(tmp_path / f"Images/image_{number}.json", json.dumps({"shapes": drawn}))
    write(tmp_path / "G1020.csv", "imageID,binaryLabels\nimage_0.jpg,1\nimage_1.jpg,0\n")
    assert facts(tmp_path, "dataset", "diagnosis") == {
        "image_0.jpg": ("G1020", "glaucoma"),
        "image_1.jpg": ("G1020", "normal"),
    }
    assert_outlined(tmp_path / "Images/image_0.jpg")
    assert outlines_of(tmp_path / "Images/image_1.jpg").cup is None


def test_g1020_with_its_squared_and_cropped_copies(tmp_path):
    for folder in ["Images", "Images_Square", "Images_Cropped/img", "Masks_Cropped/img", "Masks"]:
        write(tmp_path / folder / "image_0.jpg", PICTURE)
    write(tmp_path / "G1020.csv", "imageID,binaryLabels\nimage_0.jpg,1\n")
    assert [entry.path.parent.name for entry in scan(tmp_path).entries] == ["Images"]
    for folder in (tmp_path, tmp_path / "Images_Square", tmp_path / "Images_Cropped"):
        assert facts(folder, "diagnosis") == {"image_0.jpg": ("glaucoma",)}


@pytest.mark.parametrize("label", ["Glaucoma Label", "Label(Glaucoma=1)"])
def test_refuges_validation_and_test_labels(tmp_path, label):
    rows = [["ID", "ImgName", label, "Fovea_X"], [1, "V0001.jpg", 0, 9.5], [2, "V0002.jpg", 1, 8]]
    write(tmp_path / "REFUGE-Validation400-GT/Fovea_locations.xlsx", workbook(rows))
    for stem in ("V0001", "V0002"):
        write(tmp_path / f"REFUGE-Validation400/{stem}.jpg", PICTURE)
        write(tmp_path / f"REFUGE-Validation400-GT/Disc_Cup_Masks/{stem}.bmp", DISC)
    assert facts(tmp_path, "diagnosis") == {"V0001.jpg": ("normal",), "V0002.jpg": ("glaucoma",)}


def test_hrfs_vessel_maps_are_not_photographs(tmp_path):
    for name in ["images/01_h.jpg", "manual1/01_h.tif", "mask/01_h_mask.tif"]:
        write(tmp_path / name, PICTURE)
    assert facts(tmp_path, "dataset") == {"01_h.jpg": ("HRF",)}


def test_grape(tmp_path):
    write(tmp_path / "CFPs/7_OS_2.jpg", PICTURE)
    assert facts(tmp_path, "dataset", "diagnosis") == {"7_OS_2.jpg": (None, None)}
    header = ["Subject Number", "Laterality", "Category of Glaucoma", "Corresponding CFP"]
    baseline = [header, [None, None, None, None, "Mean"], [7, "OS", "ACG", "7_OS_1.jpg"]]
    write(tmp_path / "clinical.xlsx", workbook(baseline, [header[:2], [7, "OS"]]))
    assert facts(tmp_path, "dataset", "diagnosis", "side", "patient") == {
        "7_OS_2.jpg": ("GRAPE", "glaucoma", "OS", "7")
    }


def test_odir_gives_each_eye_its_own_diagnosis(tmp_path):
    header = (
        "ID,Left-Fundus,Right-Fundus,Left-Diagnostic Keywords,Right-Diagnostic Keywords,Glaucoma"
    )
    rows = [
        "1,1_left.jpg,1_right.jpg,drusen\uff0cglaucoma,lens dust\uff0cnormal fundus,1",
        "2,2_left.jpg,2_right.jpg,cataract,suspected glaucoma,1",
    ]
    write(tmp_path / "full_df.csv", "\n".join([header, *rows, *rows]))
    expected = {
        "1_left.jpg": ("glaucoma", "OS", "1"),
        "1_right.jpg": ("normal", "OD", "1"),
        "2_left.jpg": (None, "OS", "2"),
        "2_right.jpg": ("suspect", "OD", "2"),
    }
    for name in expected:
        write(tmp_path / "preprocessed_images" / name, PICTURE)
    assert facts(tmp_path, "diagnosis", "side", "patient") == expected


def test_papila(tmp_path):
    header = [[None] * 4, [None, "Age", "Gender", "Diagnosis"], ["ID"]]
    for side, code in {"OD": 2, "OS": 1}.items():
        write(tmp_path / f"FundusImages/RET002{side}.jpg", PICTURE)
        write(
            tmp_path / f"ExpertsSegmentations/ImagesWithContours/Opht_cont_RET002{side}.jpg",
            PICTURE,
        )
        table = tmp_path / f"ClinicalData/patient_data_{side.lower()}.xlsx"
        write(table, workbook([*header, ["#002", 47, 0, code]]))
    for part, radius in {"disc": 40, "cup": 20}.items():
        lines = "\n".join(f"   {x:e}   {y:e}" for x, y in circle(CENTER, radius)[::4])
        write(tmp_path / f"ExpertsSegmentations/Contours/RET002OD_{part}_exp1.txt", lines)
    assert facts(tmp_path, "diagnosis", "side", "patient") == {
        "RET002OD.jpg": ("suspect", "OD", "002"),
        "RET002OS.jpg": ("glaucoma", "OS", "002"),
    }
    assert_outlined(tmp_path / "FundusImages/RET002OD.jpg")


def test_hygd_acrima_and_hrf_side_by_side(tmp_path):
    expected = {
        "hygd/Images/7_0.jpg": ("HYGD", "glaucoma", "7"),
        "hygd/Images/8_0.jpg": ("HYGD", "normal", "8"),
        "acrima/Im001_ACRIMA.jpg": ("ACRIMA", "normal", None),
        "acrima/Im700_g_ACRIMA.jpg": ("ACRIMA", "glaucoma", None),
        "hrf/01_h.jpg": ("HRF", "normal", None),
        "hrf/01_g.JPG": ("HRF", "glaucoma", None),
    }
    for name in expected:
        write(tmp_path / name, PICTURE)
    labels = "Image Name,Patient,Label,Quality Score,\n7_0.jpg,7,GON+,6.1,\n8_0.jpg,8,GON-,5,\n"
    write(tmp_path / "hygd/Labels.csv", labels)
    found = facts(tmp_path, "dataset", "diagnosis", "patient")
    assert found == {name.rsplit("/")[-1]: value for name, value in expected.items()}


def test_a_plain_folder(tmp_path):
    for name in [
        "Glaucoma/a.png",
        "Healthy/deep/b.png",
        "eye 10.png",
        "eye 9.PNG",
        ".hidden/c.png",
    ]:
        write(tmp_path / name, PICTURE)
    write(tmp_path / "._eye 9.PNG", b"resource fork")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list(facts(tmp_path, "diagnosis").items()) == [
        ("eye 9.PNG", (None,)),
        ("eye 10.png", (None,)),
        ("a.png", ("glaucoma",)),
        ("b.png", ("normal",)),
    ]


def test_a_lone_folder_called_glaucoma_labels_nothing(tmp_path):
    write(tmp_path / "glaucoma/a.png", PICTURE)
    assert facts(tmp_path, "diagnosis") == {"a.png": (None,)}


ROWS = [["File", "Diagnosis", "Eye"], ["Zoë.jpg", "glaucoma", "OD"], ["007.png", "normal", "OS"]]


TABLES = {
    "plain.csv": text(ROWS),
    "bom.csv": text(ROWS, end="\r\n").encode("utf-8-sig"),
    "windows.csv": text(ROWS, ";").encode("cp1252"),
    "unicode.tsv": text(ROWS, "\t").encode("utf-16"),
    "wide.csv": text(ROWS).replace("OD", "\uff2f\uff24"),
    "decomposed.csv": unicodedata.normalize("NFD", text(ROWS)),
    "titled.CSV": "Clinic list, May\n\n" + text([*ROWS[:2], [""] * 3, ROWS[2]], ", "),
    "words.csv": "Image name,Glaucoma?,Laterality (R/L)\nZOË.JPG , Yes ,right eye\n007,no,L\n",
    "paths.csv": "path,label,side\nC:\\export\\photos\\Zoë.jpg,1.0,RE\n./photos/007.png,0,o.s.\n",
    "sheet.xlsx": workbook([["Notes"]], [["List"], [], *ROWS[:2], [7, 0, "left"]]),
}


@pytest.fixture
def clinic(tmp_path):
    write(tmp_path / "photos/Zoë.jpg", PICTURE)
    write(tmp_path / "photos/007.png", PICTURE)
    return tmp_path


@pytest.mark.parametrize("name", TABLES)
def test_a_table_as_a_clinic_saves_it(clinic, name):
    write(clinic / name, TABLES[name])
    expected = {"Zoë.jpg": ("glaucoma", "OD"), "007.png": ("normal", "OS")}
    assert facts(clinic, "diagnosis", "side") == expected


def test_a_tables_masks_are_outlines_and_not_photographs(clinic):
    write(clinic / "photos/d.png", DISC)
    write(clinic / "photos/c.png", CUP)
    write(clinic / "list.csv", "file,disc mask,cup mask\n007.png,d.png,c.png\n")
    assert set(facts(clinic)) == {"Zoë.jpg", "007.png"}
    assert_outlined(clinic / "photos/007.png")


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("file,label\n007.png,maybe", 'row 2: the diagnosis "maybe" is unclear'),
        ("file,eye\n007.png,OU", "Write OD or OS"),
        ("file,label\n008.png,1", 'no picture "008.png"'),
        ("file,label\nelsewhere/007.png,1", "no picture"),
        ("file,label\nZoë,1", "fits 2 files"),
        (
            "file,label\n007.png,1\n007.png,0\n007.png,0",
            "glaucoma by list.csv, row 2, but normal by list.csv, row 3",
        ),
        ("file,label,diagnosis\n007.png,1,0", "could both be the diagnosis"),
        ("file,label\n007.png,-", None),
    ],
)
def test_what_is_unclear_is_reported_and_never_guessed(clinic, table, problem):
    write(clinic / "older/Zoë.jpg", PICTURE)
    write(clinic / "list.csv", table)
    dataset = scan(clinic)
    assert problem in dataset.problems[0].text if problem else not dataset.problems
    assert {(entry.diagnosis, entry.side) for entry in dataset.entries} == {(None, None)}


def test_unrelated_tables_above_a_folder_are_no_problem(clinic):
    write(clinic / "empty.csv", "")
    write(clinic / "cats.csv", "file,label\ntom.png,1")
    assert (len(scan(clinic).problems), scan(clinic / "photos").problems) == (2, [])


def test_our_own_results_are_not_taken_for_labels(clinic):
    write(clinic / "results.csv", "file,p_glaucoma,eye\nphotos/007.png,0.9,OD\n")
    assert facts(clinic, "side")["007.png"] == (None,)


def test_a_patient_and_a_copied_file_stay_on_one_side_of_a_split(tmp_path):
    names = [f"{patient}_{photo}.jpg" for patient in range(20) for photo in range(2)]
    for name in names:
        write(tmp_path / "Images" / name, "0_0.jpg" if name == "1_0.jpg" else name)
    write(
        tmp_path / "Labels.csv",
        text([["Image Name", "Patient"], *([n, n.split("_")[0]] for n in names)]),
    )
    entries = scan(tmp_path).entries
    assert patient_groups(entries)[:6] == [0, 0, 0, 0, 4, 4]
    held = held_out(entries)
    assert 10 <= len(held) <= 14
    assert not {e.patient for e in held} & {e.patient for e in entries if e not in held}
