"""A stack machine that evaluates a parsed formula on every row."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.combustion import Values
from workbench.data.derived.function import Function
from workbench.data.derived.parser import Call, Program
from workbench.data.derived.time_windows import Span, TimeWindows
from workbench.data.derived.tokenizer import Token


class FormulaEvaluator:
    """Evaluates programs on the rows of `index`. `get_column` returns a tag's values by name."""

    def __init__(
        self, index: pd.Index, get_column: Callable[[str], Array], progress: Progress = SILENT
    ) -> None:
        self._row_count, self._time_windows = len(index), TimeWindows(index)
        self._get_column, self._progress = get_column, progress
        #: The number of rows without a result, by reason.
        self.invalid_counts: Counter[str] = Counter()

    def evaluate_program(self, program: Program) -> Array:
        """Return the value of `program` in each row, NaN where it is undefined."""
        return np.full(self._row_count, self._execute_program(program)[0], float)

    def evaluate_losses(self, program: Program) -> dict[str, Array]:
        """Return the heat losses by name; empty unless `program` is one efficiency call."""
        *operands, call = program
        if not isinstance(call, Call) or not call.function.compute_losses:
            return {}
        with np.errstate(all="ignore"):
            losses = call.function.compute_losses(
                *self._pop_arguments(call, self._execute_program(tuple(operands)))
            )
        return {name: np.full(self._row_count, loss, float) for name, loss in losses.items()}

    @np.errstate(all="ignore")
    def _execute_program(self, program: Program) -> list[Values]:
        stack: list[Values] = []
        for instruction in program:
            self._progress.raise_if_cancelled()
            if isinstance(instruction, Call):
                function, inputs = instruction.function, self._pop_arguments(instruction, stack)
                context = [self._time_windows] if function.is_windowed else []
                stack.append(
                    self._mask_infinite(function.compute(*context, *inputs), function.name)
                )
                if function.title:
                    self._count_inconsistent_rows(function, inputs, stack[-1])
            elif isinstance(instruction, Token):
                stack.append(self._get_column(instruction.text))
            else:
                stack.append(
                    instruction if isinstance(instruction, Span) else np.float64(instruction)
                )
        return stack

    def _pop_arguments(self, call: Call, stack: list[Values]) -> list[Values]:
        """Pop the arguments of `call` from `stack`, and return them in the declared order."""
        given = {name: stack.pop() for name in reversed(call.argument_names)}
        declared = [
            parameter.validate_value(
                given.pop(parameter.name, np.float64(parameter.default)), self.invalid_counts
            )
            for parameter in call.function.parameters
        ]
        return declared + list(given.values())[::-1]

    def _count_inconsistent_rows(
        self, function: Function, inputs: list[Values], result: Values
    ) -> None:
        """Count rows with valid `inputs` but no `result`. A scalar call raises the reason."""
        is_inconsistent = np.isnan(result)
        for values in inputs:
            is_inconsistent = is_inconsistent & np.isfinite(values)
        if np.ndim(is_inconsistent) and is_inconsistent.any():
            row = is_inconsistent.argmax()
            try:
                function.compute(*(values[row] if np.ndim(values) else values for values in inputs))
            except WorkbenchError as error:
                reason = str(error).split(". ")[0]
                self.invalid_counts[reason[0].lower() + reason[1:]] += int(is_inconsistent.sum())

    def _mask_infinite(self, values: Values, name: str) -> Values:
        infinite = np.isinf(values)
        if not infinite.any():
            return values
        reason = "it divides by zero" if name == "/" else f"{name} gives no finite value"
        self.invalid_counts[reason] += int(np.broadcast_to(infinite, self._row_count).sum())
        return np.where(infinite, np.nan, values)
