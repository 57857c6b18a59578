"""A Word document with three-rule tables and the figures."""

import io
import re
import unicodedata
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Mm, Pt, RGBColor

from steadfit.base.display import one_line
from steadfit.base.result import Result
from steadfit.base.section import Chart
from steadfit.drawing.canvas import drawn
from steadfit.report import column_widths
from steadfit.report.document import ShownTable, document

TEXT_WIDTH, TALLEST_FIGURE = Mm(166), Mm(215)

_EXPONENT = re.compile("(?<=×10)([⁻⁰¹²³⁴-⁹]+)")
_BREAK = {"\n": '</w:t><w:br/><w:t xml:space="preserve">'}
_STYLES = {
    # name: points, bold, space before, space after
    "Normal": (11, False, 0, 6),
    "Title": (20, True, 0, 10),
    "Heading 1": (13, True, 16, 6),
    "Caption": (10, False, 14, 4),
    "Table Text": (9, False, 1.5, 1.5),
}


def render(result: Result, name: Path) -> bytes:
    content, word = document(result), _blank()
    word.core_properties.title = content.title
    word.add_heading(content.title, 0)
    for title, items in (("Findings", content.findings), ("Notes", content.notes)):
        if items:
            word.add_heading(title)
        for item in items:
            word.add_paragraph(item, "List Bullet")
    charts = (chart for chart in result.charts().values() if not chart.extra)
    figures = [(content.figure_number(place), chart) for place, chart in enumerate(charts)]
    if content.paper:
        _add_exhibits(word, "Results", content.paper, figures[:1])
    word.add_heading("Methods")
    word.add_paragraph(content.methods)
    if content.references:
        word.add_heading("References")
    for work in content.references:
        line = word.add_paragraph(work).paragraph_format
        line.left_indent, line.first_line_indent, line.space_after = Mm(8), Mm(-8), Pt(3)
    if content.paper:
        word.add_heading("Appendix", 0).paragraph_format.page_break_before = True
    _add_exhibits(word, "Figures", [], figures[bool(content.paper) :])
    _add_exhibits(word, "Tables", content.tables, [])
    word.add_heading("To repeat this run")
    for option, value in content.settings:
        line = word.add_paragraph(f"{option}\t{value}", "Table Text").paragraph_format
        line.left_indent, line.first_line_indent = Mm(35), Mm(-35)
    written = io.BytesIO()
    word.save(written)
    return written.getvalue()


def _blank() -> Any:
    """An A4 document in black Times, without the template's colours and author."""
    word = docx.Document()
    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(22)
    word.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
    for name, (points, bold, before, after) in _STYLES.items():
        style = word.styles[name]
        for inherited in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            inherited.getparent().remove(inherited)
        style.font.name, style.font.size, style.font.bold = "Times New Roman", Pt(points), bold
        style.element.rPr.rFonts.set(qn("w:eastAsia"), "SimSun")
        style.font.color.rgb = RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    footer = page.footer.paragraphs[0]
    footer.alignment, footer.style = WD_ALIGN_PARAGRAPH.CENTER, "Table Text"
    footer._p.append(
        parse_xml(
            f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
        )
    )
    about = word.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    return word


def _add_exhibits(
    word: Any, heading: str, tables: list[ShownTable], figures: list[tuple[str, Chart]]
) -> None:
    if tables or figures:
        word.add_heading(heading)
    for table in tables:
        _add_table(word, table)
    for number, chart in figures:
        _add_figure(word, number, chart)


def _add_caption(word: Any, label: str, text: str) -> None:
    caption = word.add_paragraph(style="Caption")
    caption.add_run(label).bold = True
    caption.add_run(f" {text}")
    caption.paragraph_format.keep_with_next = caption.paragraph_format.keep_together = True


def _add_figure(word: Any, number: str, chart: Chart) -> None:
    figure = drawn(chart)
    width, height = map(Inches, figure.get_size_inches())
    scale = min(1, TEXT_WIDTH / width, TALLEST_FIGURE / height)
    _add_caption(word, one_line(f"Figure {number}. {chart.title}."), one_line(chart.caption))
    word.add_picture(io.BytesIO(figure.png(dpi=round(300 * scale))), width=int(width * scale))
    word.paragraphs[-1].alignment = WD_ALIGN_PARAGRAPH.CENTER


def _add_table(word: Any, table: ShownTable) -> None:
    _add_caption(word, f"Table {table.number}. {table.title}.", table.caption)
    for place, part in enumerate(column_widths.parts(table, TEXT_WIDTH.pt)):
        if place:
            _add_caption(word, f"Table {table.number}, continued.", "")
        word.element.body.sectPr.addprevious(parse_xml(_table_xml(part, bool(table.note))))
    if table.note or not table.length:
        note = word.add_paragraph(table.note or "No rows.", "Table Text").paragraph_format
        note.space_before, note.keep_together = Pt(4), True


def _table_xml(part: column_widths.Part, noted: bool) -> str:
    """Written as XML, because python-docx has no rules and is slow cell by cell."""
    twips = [int(share * TEXT_WIDTH.twips) for share in part.shares]

    def rule(side: str, eighths: int) -> str:
        return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="000000"/>'

    def row(texts: tuple[str, ...], *, header: bool = False, with_next: bool) -> str:
        under = f'<w:tcBorders>{rule("bottom", 4)}</w:tcBorders><w:vAlign w:val="bottom"/>'
        under, repeat = (under, "<w:tblHeader/>") if header else ("", "")
        keep = "<w:keepNext/>" if with_next else ""
        cells = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{under}</w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="TableText"/>{keep}'
            f"{_alignment(column.numeric, header)}</w:pPr>"
            f"{_runs(text, column.numeric and not header, part.points)}</w:p></w:tc>"
            for text, width, column in zip(texts, twips, part.columns, strict=True)
        )
        return f"<w:tr><w:trPr><w:cantSplit/>{repeat}</w:trPr>{cells}</w:tr>"

    headers = tuple(
        "\n".join(column_widths.header_lines(column.header, share * TEXT_WIDTH.pt / part.points))
        for column, share in zip(part.columns, part.shares, strict=True)
    )
    *body, last = part.rows
    padding = int(Pt(part.points * column_widths.PADDING / 2).twips)
    margins = "".join(f'<w:{side} w:w="{padding}" w:type="dxa"/>' for side in ("left", "right"))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in twips)
    return "".join(
        [
            f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(twips)}" w:type="dxa"/>',
            f'<w:tblInd w:w="{padding}" w:type="dxa"/>',
            f"<w:tblBorders>{rule('top', 10)}{rule('bottom', 10)}</w:tblBorders>",
            f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>',
            f"<w:tblGrid>{grid}</w:tblGrid>",
            row(headers, header=True, with_next=True),
            *(row(texts, with_next=part.stays_with_next(at)) for at, texts in enumerate(body)),
            row(last, with_next=noted),
            "</w:tbl>",
        ]
    )


def _alignment(numeric: bool, header: bool) -> str:
    """A cell may reach into the gap beside it, for when a wider font stands in for Times."""
    if not numeric:
        return '<w:ind w:right="-120"/>'
    return f'<w:ind w:left="{-120 if header else -400}"/><w:jc w:val="right"/>'


def _runs(text: str, number: bool, points: float) -> str:
    """A number's exponent is raised by Word, as Times has few superscript digits."""
    runs = []
    for place, piece in enumerate(_EXPONENT.split(text) if number else [text]):
        look = f'<w:sz w:val="{round(2 * points)}"/>'
        if place % 2:
            look += '<w:vertAlign w:val="superscript"/>'
            piece = unicodedata.normalize("NFKC", piece)
        letters = escape(piece, _BREAK)
        runs.append(f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{letters}</w:t></w:r>')
    return "".join(runs)
