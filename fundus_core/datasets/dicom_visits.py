"""Whose a DICOM file is, and of which day. Its patient identifier is kept only as a hash."""

import datetime
import hashlib
import io
import re
from contextlib import suppress
from pathlib import Path

from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey
from fundus_core.photos.formats import SUFFIXES_READ
from fundus_core.photos.read import SUFFIXES, is_dicom

# Clinics can give one number to different people, so the issuer and the birthday count too.
_PERSON = ("PatientID", "IssuerOfPatientID", "PatientBirthDate")
_DATES = ("AcquisitionDateTime", "AcquisitionDate", "ContentDate", "SeriesDate", "StudyDate")
# What anonymizers write into every patient's file.
_NOBODY = re.compile(
    r"[\W0x]*|anon\D*0*|unknown|none|null|n/?a|removed|no ?id|patient ?(id)?", re.I
)


def read(path: Path, survey: Survey) -> Entry | None:
    suffix = path.suffix.lower()
    may_be_dicom = suffix not in SUFFIXES or suffix in SUFFIXES_READ["DICOM"].split()
    return _read(path, path) if may_be_dicom else None


def of_upload(path: Path, content: bytes) -> Entry:
    return _read(path, io.BytesIO(content)) if is_dicom(content) else Entry(path)


def _read(path: Path, source: Path | io.BytesIO) -> Entry:
    from fundus_core.photos.dicom import read_tags

    tags, date = read_tags(source, [*_PERSON, *_DATES]), None
    for name in reversed(_DATES):
        with suppress(ValueError):
            date = datetime.date.fromisoformat(tags.get(name, "")[:8])
    if _NOBODY.fullmatch(tags.get("PatientID", "")):
        return Entry(path, date=date)
    person = hashlib.sha256(ascii([tags.get(name, "") for name in _PERSON]).encode())
    return Entry(path, date=date, dicom_patient=person.hexdigest())
