"""A zip file with each table and each figure as a file of its own, as journals ask for them."""

import io
import zipfile
from pathlib import Path

from steadfit.base.result import Result
from steadfit.drawing.canvas import drawn
from steadfit.report.document import setting_rows
from steadfit.report.writers import csv, image


def render(result: Result, name: Path) -> bytes:
    written, captions = io.BytesIO(), []
    with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED) as bundle:
        for table in result.captioned_tables():
            bundle.writestr(f"tables/{table.name}.csv", csv.encode(table.frame))
            captions.append(f"tables/{table.name}: {table.caption}")
        for kind, chart in result.charts().items():
            figure = drawn(chart)
            for suffix in (".svg", ".png", ".pdf"):
                bundle.writestr(f"figures/{kind}{suffix}", image.encode(figure, suffix))
            captions.append(f"figures/{kind}: {chart.title}. {chart.caption}")
        settings = [f"{option}: {value}" for option, value in setting_rows(result)]
        sections = [[result.title], result.findings(), result.notes, [result.methods()]]
        sections += [result.references(), captions, settings]
        about = "\n\n".join("\n".join(lines) for lines in sections if lines)
        bundle.writestr("about.txt", f"{about}\n".encode(errors="replace"))
    return written.getvalue()
