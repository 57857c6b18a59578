"""steadfit demo"""

from pathlib import Path
from typing import Annotated

from steadfit.base.errors import InputError
from steadfit.cli.options import option
from steadfit.cli.run import say


def command(
    output: Annotated[Path, option(None, "The folder for the reports.", "--output", "-o")] = Path(
        "steadfit-demo"
    ),
) -> None:
    """Run every method on simulated data, and write a report of each."""
    from steadfit.examples.tour import tour
    from steadfit.report.write import write_report

    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{output}': {error.strerror}.") from error
    say("All the data in this demo is simulated.")
    for name, story, result in tour():
        (report,) = write_report(result, output / f"{name}.html")
        print(f"\n{story}\n- {result.findings()[0]}\n- Report: {report}", flush=True)
    print(f"\nThe reports are in {output.resolve()}. Open them in a browser.")
