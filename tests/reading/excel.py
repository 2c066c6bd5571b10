"""Workbooks with the parts and habits that Excel gives them, which Python's writers leave out."""

import datetime
import io
import struct
import zipfile
from xml.sax.saxutils import escape

import xlwt

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
START = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
THEME = (
    '<a:theme xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" name="Office Theme">'
    "<a:themeElements/></a:theme>"
)


class Formula(tuple):
    """Its text, and the result that Excel stores beside it."""


def zipped(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, START + xml)
    return saved.getvalue()


def links(**targets):
    each = (
        f'<Relationship Id="rId{at}" Type="{OFFICE}/{kind}" Target="{target}"/>'
        for at, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(each)}</Relationships>'


def xlsx(rows, merged=(), mac_dates=False):
    """Shared strings in runs, styled day numbers, 17 digits, and formatted cells far below."""
    strings = {}
    epoch = datetime.datetime(1904, 1, 1) if mac_dates else datetime.datetime(1899, 12, 30)

    def cell(place, value):
        if isinstance(value, Formula):
            kind = ' t="e"' * isinstance(value[1], str)
            return f'<c r="{place}"{kind}><f>{value[0]}</f><v>{value[1]}</v></c>'
        if isinstance(value, str):
            return f'<c r="{place}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'
        if isinstance(value, bool):
            return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
        if isinstance(value, datetime.datetime):
            return f'<c r="{place}" s="1"><v>{(value - epoch).days}</v></c>'
        number = "" if value is None else f"<v>{value:.17g}</v>"
        return f'<c r="{place}" s="2">{number}</c>' if number else f'<c r="{place}" s="2"/>'

    body = "".join(
        f'<row r="{line}" spans="1:{len(row)}" x14ac:dyDescent="0.25">'
        + "".join(cell(f"{chr(65 + at)}{line}", value) for at, value in enumerate(row))
        + "</row>"
        for line, row in [*enumerate(rows, 1), (1_048_576, [None] * 26)]
    )
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    runs = "".join(
        f'<si><r><rPr><b/></rPr><t xml:space="preserve">{escape(text[:1])}</t></r>'
        f'<r><t xml:space="preserve">{escape(text[1:])}</t></r>'
        '<rPh sb="0" eb="1"><t>ヨミ</t></rPh><phoneticPr fontId="0"/></si>'
        for text in strings
    )
    sheet_type = "application/vnd.openxmlformats-officedocument.spreadsheetml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{sheet_type}.sheet.main+xml"/>'
            "</Types>",
            "_rels/.rels": links(officeDocument="xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{OFFICE}">'
            f'<fileVersion appName="xl" lastEdited="7"/><workbookPr date1904="{mac_dates:d}"/>'
            '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets><definedNames>'
            '<definedName name="_xlnm._FilterDatabase" localSheetId="0" hidden="1">'
            "Sheet1!$A$1:$B$2</definedName></definedNames></workbook>",
            "xl/_rels/workbook.xml.rels": links(
                worksheet="worksheets/sheet1.xml",
                theme="theme/theme1.xml",
                styles="styles.xml",
                sharedStrings="sharedStrings.xml",
            ),
            "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{MAIN}" '
            'xmlns:x14ac="http://schemas.microsoft.com/office/spreadsheetml/2009/9/ac">'
            f'<dimension ref="A1:Z1048576"/><sheetData>{body}</sheetData>'
            + (f"<mergeCells>{merges}</mergeCells>" if merged else "")
            + "</worksheet>",
            "xl/theme/theme1.xml": THEME,
            "xl/styles.xml": f'<styleSheet xmlns="{MAIN}"><cellXfs count="3"><xf numFmtId="0"/>'
            '<xf numFmtId="14" applyNumberFormat="1"/><xf numFmtId="4" applyNumberFormat="1"/>'
            "</cellXfs></styleSheet>",
            "xl/sharedStrings.xml": f'<sst xmlns="{MAIN}">{runs}</sst>',
        }
    )


class ThemedWorkbook(xlwt.Workbook):
    """Since 2007 Excel puts its theme, as a zip, into a THEME record of every .xls file."""

    def _Workbook__country_rec(self):
        theme = zipped({"[Content_Types].xml": "<Types/>", "theme/theme/theme1.xml": THEME})
        record = struct.pack("<2H8xI", 0x0896, 0, 0) + theme
        return struct.pack("<2H", 0x0896, len(record)) + record


def xls(rows, merged=(), mac_dates=False):
    book = ThemedWorkbook()
    book.dates_1904 = mac_dates
    sheet = book.add_sheet("Sheet1")
    for line, row in enumerate(rows):
        for at, value in enumerate(row):
            style = "M/D/YY" if isinstance(value, datetime.datetime) else "General"
            stored = value[1] if isinstance(value, Formula) else value
            sheet.write(line, at, stored, xlwt.easyxf(num_format_str=style))
    for cells in merged:
        (left, top), (right, bottom) = ((ord(c[0]) - 65, int(c[1:]) - 1) for c in cells.split(":"))
        sheet.merged_ranges.append((top, bottom, left, right))
    book.save(saved := io.BytesIO())
    return saved.getvalue()
