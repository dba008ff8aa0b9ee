"""Results as tables: for a DataFrame, a notebook or a spreadsheet."""

import html
import re
from typing import Any

lazy import pandas as pd

FORMULA = r"^ *[=+\-@\t\r\n]"  # how text begins that a spreadsheet would run


def inert[T](value: T) -> T | str:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe stops that."""
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value


class Tabular:
    def _rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _caption(self) -> str:
        return ""

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows()).convert_dtypes()

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._caption())}</p>{self.to_frame().to_html(index=False, max_rows=60, na_rep='')}"
