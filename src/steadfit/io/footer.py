"""What people put among and below a table's rows: comments, notes and totals."""

import re

import numpy as np

from steadfit.io.cells import PADDING
from steadfit.io.layout import TextLayout, is_comment
from steadfit.io.rows import COLUMNS_SEEN, MEASURED, NUMBER, QUOTED

_SUMMARY = re.compile(
    r"(?i)(?:(?:grand |column )?totals?|sum|mean|average|summe|gesamt"
    r"|合计|总计|合計|總計|平均值?):?"
)
_SPREAD = re.compile(r"(?i)(?:sd|std\.? ?dev\.?|median|min|max|n):?")  # below a summary only


def cut_footer(text: str, layout: TextLayout) -> tuple[str, list[str]]:
    """The last lines of a file without the notes and totals below its table, and a word on each."""
    end, remarks = len(text), []
    while end:
        start = text.rfind("\n", 0, end - 1) + 1
        line = text[start : end - 1]
        if line.count('"') % 2:  # the end of a cell of several lines
            break
        # Splitting is enough here: the text of a footer is only ever shown.
        cells = QUOTED.sub(lambda m: m[0].replace(layout.separator, "\0"), line)
        parts = [cell.strip(PADDING + '"') for cell in cells.split(layout.separator)]
        filled = [cell.replace("\0", layout.separator) for cell in parts if cell]
        if filled:
            above = text[text.rfind("\n", 0, max(start - 1, 0)) + 1 : start]
            apart = start > 0 and not above.strip(PADDING + layout.separator)
            if _is_summary(filled[0], text[:start], layout.separator):
                remarks.append(f"The row '{filled[0]}' below the table was left out.")
            elif layout.width > 1 and parts[0] and _is_note(filled, len(parts), layout, apart):
                if not filled[0].startswith(("!", "```")):
                    remarks.append(f"The note below the table ('{filled[0][:40]}') was left out.")
            else:
                break
        end = start
    return text[:end], remarks[::-1]


def without_comments(text: str, layout: TextLayout) -> tuple[str, int]:
    """The text with its comment lines made blank, and how many those were."""
    if not text.startswith("#") and "\n#" not in text:
        return text, 0
    lines, quotes, count = text.split("\n"), 0, 0
    for place, line in enumerate(lines):
        if quotes % 2 == 0 and is_comment(line, layout.separator, layout.width):
            lines[place], count = "", count + 1
        quotes += lines[place].count('"')
    return "\n".join(lines), count


def ends_in_sums(numbers: np.ndarray) -> bool:
    """Whether the last row, whatever it is called, is the sum of the others."""
    if len(numbers) <= 5:
        return False
    summed = 0
    for column in numbers[:, :COLUMNS_SEEN].T:
        if np.isfinite(total := column[-1]):
            terms = column[:-1][np.isfinite(column[:-1])]
            if abs(terms.sum() - total) > 1e-4 * abs(total):
                return False
            summed += bool(total != 0 and np.count_nonzero(terms) > 2)
    return summed >= 2


def _is_summary(label: str, above: str, separator: str) -> bool:
    """'Total', unless it is a category that other rows have too. 'SD' may be South Dakota."""
    if _SPREAD.fullmatch(label):
        line = above[:-1].rpartition("\n")[2]
        first = line.strip(PADDING + separator).partition(separator)[0].strip(PADDING + '"')
        return label not in above and _is_summary(first, above[: -len(line) - 1], separator)
    return _SUMMARY.fullmatch(label) is not None and label not in above


def _is_note(filled: list[str], fields: int, layout: TextLayout, apart: bool) -> bool:
    """Words alone on a line, unlike a row that is cut short or has only its ID."""
    if MEASURED.match(filled[0]):
        return False
    marked = filled[0].startswith(("#", "!", "*", "```")) or re.search(r"[:：](?!\d)", filled[0])
    if len(filled) == 1:
        spaces_in_an_id = 1 if fields >= layout.width else 0
        return bool(marked or apart or filled[0].count(" ") > spaces_in_an_id)
    return fields < layout.width and bool(marked or (apart and not NUMBER.fullmatch(filled[-1])))
