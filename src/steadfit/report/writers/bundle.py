"""A zip file with each table and each figure as a file of its own, as journals ask for them."""

import io
import zipfile
from pathlib import Path

from steadfit.base.result import Result
from steadfit.report.document import setting_rows
from steadfit.report.plot import charts
from steadfit.report.writers import csv, image


def render(result: Result, name: Path) -> bytes:
    written, captions = io.BytesIO(), []
    with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED) as bundle:
        for title, table in result.tables().items():
            bundle.writestr(f"tables/{title}.csv", csv.encode(table))
            captions.append(f"tables/{title}: {result.captions.get(title, '')}")
        for kind, chart in charts(result).items():
            figure = chart.figure()
            for suffix in (".svg", ".png", ".pdf"):
                bundle.writestr(f"figures/{kind}{suffix}", image.encode(figure, suffix))
            captions.append(f"figures/{kind}: {chart.title}. {chart.caption}")
        settings = [f"{option}: {value}" for option, value in setting_rows(result)]
        sections = [[result.title], result.findings(), result.notes, [result.methods()]]
        about = "\n\n".join("\n".join(lines) for lines in [*sections, captions, settings] if lines)
        bundle.writestr("about.txt", f"{about}\n".encode(errors="replace"))
    return written.getvalue()
