"""Results that give a DataFrame, and show it in a notebook."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Tabular:
    def _rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def _caption(self) -> str:
        return ""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self._rows()).convert_dtypes()

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._caption())}</p>{self.to_frame().to_html(index=False, max_rows=60, na_rep='')}"
