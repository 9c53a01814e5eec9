"""Results are immutable records that save as JSON, `.npy` and Parquet, never as pickles.

A record's field types alone decide what is built on loading, so a file cannot name code to run.
Tell the members of a union apart with a `kind: Literal[...]` field.
"""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
    model_validator,
)


def _build_external_codec(value_type: type) -> tuple[PlainValidator, PlainSerializer]:
    """Build the codec of a field that is stored outside the JSON, through pydantic's `context`.

    `context.put(value)` returns the name to store, and `context.get(name)` returns the value.
    """

    def load_value(value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, str) and info.context is not None:
            value = info.context.get(value)
        if not isinstance(value, value_type):
            raise ValueError(f"expected {value_type.__name__}")
        return value

    def dump_value(value: Any, info: SerializationInfo) -> str:
        assert info.context is not None
        return info.context.put(value)

    return PlainValidator(load_value), PlainSerializer(dump_value, when_used="json")


_LOAD_ARRAY, _DUMP_ARRAY = _build_external_codec(np.ndarray)
_LOAD_FRAME, _DUMP_FRAME = _build_external_codec(pd.DataFrame)

#: Numbers, booleans or datetimes; never objects.
Array = Annotated[NDArray[Any], _LOAD_ARRAY, _DUMP_ARRAY]
#: Columns named by text.
Frame = Annotated[pd.DataFrame, _LOAD_FRAME, _DUMP_FRAME]


class Record(BaseModel):
    """Base class of immutable, serialisable results."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        ser_json_inf_nan="constants",
        defer_build=True,  # Most records are not needed to open the window.
    )

    @model_validator(mode="before")
    @classmethod
    def _migrate_fields(cls, fields: Any, info: ValidationInfo) -> Any:
        """Let the loading context convert the fields of an earlier format."""
        migrate = getattr(info.context, "migrate_fields", None)
        return migrate(cls, fields) if migrate and isinstance(fields, dict) else fields
