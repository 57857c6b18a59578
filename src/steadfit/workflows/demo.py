"""`steadfit demo`"""

from collections.abc import Iterator
from pathlib import Path

import steadfit as sf
from steadfit.base.errors import InputError
from steadfit.base.files import PathLike


def demo(folder: PathLike) -> Iterator[tuple[str, "sf.Result", Path]]:
    """Run every method on simulated data. Yields each story, its result and its report."""
    from steadfit.examples.tour import tour

    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{folder}': {error.strerror}.") from error
    for name, story, result in tour():
        yield story, result, sf.write_report(result, Path(folder, f"{name}.html"))[0]
