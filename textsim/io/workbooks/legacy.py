"""An .xls workbook as .xlsx, which can be edited."""

import io
from pathlib import Path

import xlrd
import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

_FIRST_CUSTOM_FORMAT = 164  # below it, both file formats know a number format by the same number
_SIDES = ("left", "right", "top", "bottom")


def convert_xls(path: Path, output: Path) -> None:
    """Carry over values, formats, sizes, merged cells, links, notes and what is hidden. Formulas become results."""
    book = xlrd.open_workbook(
        path, formatting_info=True, ragged_rows=True, ignore_workbook_corruption=True, logfile=io.StringIO()
    )
    settings = {"date_1904": bool(book.datemode), "tmpdir": str(output.parent)}
    with output.open("wb") as file, xlsxwriter.Workbook(file, settings) as workbook:
        formats = [workbook.add_format(_style(book, style)) for style in book.xf_list]
        sheets = [(source, workbook.add_worksheet(source.name)) for source in book.sheets()]
        for source, sheet in reversed(sheets):
            _copy_layout(source, sheet, formats)
            _copy_cells(source, sheet, formats)
            if source.visibility == 0:
                sheet.activate()  # the active sheet cannot be hidden
            elif source.visibility == 1:
                sheet.hide()
            else:
                sheet.very_hidden()
        for _, sheet in sheets:
            sheet.selected = 0  # or typing in one sheet would fill them all


def _style(book: xlrd.Book, style: xlrd.formatting.XF) -> dict[str, object]:
    def colour(index: int) -> str | None:
        rgb = book.colour_map.get(index)
        return "#{:02X}{:02X}{:02X}".format(*rgb) if rgb else None

    font, key = book.font_list[style.font_index], style.format_key
    code = book.format_map[key].format_str if key in book.format_map else None
    properties = {
        "num_format": code if key >= _FIRST_CUSTOM_FORMAT else key,
        "font_name": font.name,
        "font_size": font.height / 20,
        "font_color": colour(font.colour_index),
        "bold": font.weight >= 700,
        "italic": font.italic,
        "underline": font.underline_type,
        "font_strikeout": font.struck_out,
        "bg_color": style.background.fill_pattern == 1 and colour(style.background.pattern_colour_index),
        "text_h_align": style.alignment.hor_align,
        "text_v_align": style.alignment.vert_align + 1,
        "text_wrap": style.alignment.text_wrapped,
    } | {side: getattr(style.border, f"{side}_line_style") for side in _SIDES}
    return {name: value for name, value in properties.items() if value}


def _copy_layout(source: xlrd.sheet.Sheet, sheet: Worksheet, formats: list[Format]) -> None:
    for number, column in source.colinfo_map.items():
        hidden = {"hidden": column.hidden or not column.width, "level": column.outline_level}
        sheet.set_column(number, number, column.width / 256, None, hidden)
    for number, row in source.rowinfo_map.items():
        hidden = {"hidden": row.hidden or not row.height, "level": row.outline_level}
        sheet.set_row(number, row.height / 20 if row.height_mismatch else None, None, hidden)
    for top, bottom, left, right in source.merged_cells:
        if (bottom - top) * (right - left) > 1:
            sheet.merge_range(top, left, bottom - 1, right - 1, "", formats[0])
    if source.panes_are_frozen:
        sheet.freeze_panes(source.horz_split_pos, source.vert_split_pos)
    for link in source.hyperlink_list:
        target = link.url_or_path or ""
        target = target.decode("cp949", "replace") if isinstance(target, bytes) else target
        if link.type == "workbook":
            url = f"internal:{link.textmark}"
        else:
            url = (target if link.type == "url" else f"external:{target}") + (f"#{link.textmark}" * bool(link.textmark))
        sheet.write_url(link.frowx, link.fcolx, url, string="")
    for (row, column), note in source.cell_note_map.items():
        sheet.write_comment(row, column, note.text, {"author": note.author})


def _copy_cells(source: xlrd.sheet.Sheet, sheet: Worksheet, formats: list[Format]) -> None:
    for row in range(source.nrows):
        for column, cell in enumerate(source.row(row)):
            value, format = cell.value, formats[cell.xf_index]
            if cell.ctype == xlrd.XL_CELL_TEXT:
                sheet.write_string(row, column, value, format)
            elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                sheet.write_number(row, column, value, format)
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                sheet.write_boolean(row, column, value, format)
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                error = xlrd.error_text_from_code.get(value, "#N/A")
                sheet.write_formula(row, column, f"={error}", format, error)
            elif cell.ctype == xlrd.XL_CELL_BLANK:
                sheet.write_blank(row, column, None, format)
