"""Tables as the bytes of CSV and Excel files."""

import io

import openpyxl


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    del book["Sheet"]
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
