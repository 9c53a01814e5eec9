"""The settings of one derived tag."""

from pydantic import field_validator

from workbench.core.errors import WorkbenchError
from workbench.core.settings import Settings, setting
from workbench.data.derived.parser import parse_formula


class DerivedTag(Settings):
    formula: str = setting(
        ...,
        "Formula",
        "A calculation over other tags, such as ([O2 left] + [O2 right]) / 2. The tag gets its "
        "role and unit like any other.",
    )

    @field_validator("formula")
    @classmethod
    def _validate_syntax(cls, formula: str) -> str:
        try:
            parse_formula(formula)
        except WorkbenchError as error:
            raise ValueError(str(error)) from None
        return formula
