"""Each method on a study. A method's module has:

- `estimator(settings)`, whose `check_settings` refuses bad ones;
- `run(study, settings)`, which gives a `Result` or raises `TooLittleData`;
- `CREDIT`, its sentences in the report's account of the methods, and `WORKS`, what those cite;
- if it likes, `slow_checks(study, settings, labels)` for more diagnostics, and `exhibits(found)` for the report.
"""

from importlib import import_module
from types import ModuleType


def module(name: str) -> ModuleType:
    return import_module(f".{name}", __name__)
