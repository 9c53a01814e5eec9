"""The form of a built-in calculation: a tag or number, and a unit, for each parameter."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QGridLayout, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.text import format_list, parse_number
from workbench.data.combustion.typical_fuels import build_typical_fuels
from workbench.data.derived.calculation_call import CalculationCall
from workbench.data.derived.conversions import INPUT_CONVERSIONS, OUTPUT_CONVERSIONS
from workbench.data.derived.function import Function, Parameter
from workbench.data.derived.parser import parse_formula
from workbench.data.derived.tokenizer import Token, quote_tag_name
from workbench.data.unit_spellings import match_unit
from workbench.gui.widgets.controls import format_tooltip, make_label
from workbench.gui.widgets.selectors import ComboBox


class ParameterField:
    def __init__(self, parameter: Parameter, tag_units: Mapping[str, str]) -> None:
        self.parameter, self._tag_units = parameter, tag_units
        #: A fuel lacks most of the components that its form lists.
        self._is_zero_blank = parameter.is_fuel_property and parameter.default == 0
        self._presets = {
            name if parameter.presets_only else f"{name}: {value:g}": f"{value:g}"
            for name, value in parameter.presets.items()
        }
        self.value_choice = ComboBox(
            [*self._presets, *([] if parameter.presets_only else tag_units)], min_characters=8
        )
        if not parameter.presets_only:
            self.value_choice.setEditable(True)
            self.value_choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            completer, line_edit = self.value_choice.completer(), self.value_choice.lineEdit()
            assert completer and line_edit
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            hint = "choose or type" if parameter.presets else "tag or number"
            line_edit.setPlaceholderText("none" if self._is_zero_blank else hint)
        self._units = [
            parameter.unit,
            *(
                conversion.source_unit
                for conversion in INPUT_CONVERSIONS
                if conversion.target_unit == parameter.unit
            ),
        ]
        self.unit_choice = ComboBox(self._units, min_characters=6)
        self.set_argument(
            "" if parameter.default is None else f"{parameter.default:g}", parameter.unit
        )
        self.value_choice.currentTextChanged.connect(self._select_tag_unit)

    def set_argument(self, argument_text: str, unit: str) -> None:
        """Show the formula text `argument_text` and its `unit`."""
        if self._is_zero_blank and argument_text == "0":
            argument_text = ""
        program = parse_formula(argument_text) if argument_text else ()
        presets = {value: name for name, value in self._presets.items()}
        tag = program[0].text if len(program) == 1 and isinstance(program[0], Token) else None
        self.value_choice.setCurrentText(
            tag if tag and tag in self._tag_units else presets.get(argument_text, argument_text)
        )
        self.unit_choice.setCurrentText(unit)

    def get_argument_text(self) -> str:
        """Return the entry as formula text. Anything but a tag, preset or number is a formula."""
        text = self.value_choice.currentText()
        if text in self._tag_units and not self.parameter.presets_only:
            return quote_tag_name(text)
        text = self._presets.get(text, text.strip())
        is_numeric = not text.strip("0123456789.,+-")
        try:
            if text and is_numeric:
                return f"{parse_number(text):.12g}"
            if text:
                parse_formula(text)
        except WorkbenchError as error:
            reason = error if is_numeric else "choose a tag from the list, or type a number."
            raise WorkbenchError(f"{self.parameter.label}: {reason}") from None
        return text

    def _select_tag_unit(self, text: str) -> None:
        if unit := match_unit(self._tag_units.get(text, ""), self._units):
            self.unit_choice.setCurrentText(unit)


class CalculationForm(QWidget):
    edited = Signal()

    def __init__(
        self, function: Function, tag_units: Mapping[str, str], is_wide: bool = True
    ) -> None:
        """`tag_units` maps each tag to its unit. If `is_wide`, the fuel has its own column."""
        super().__init__()
        self.function = function
        self.fields = {
            parameter.name: ParameterField(parameter, tag_units)
            for parameter in function.parameters
        }
        self.unit_choice = ComboBox(
            [
                function.unit,
                *(
                    conversion.target_unit
                    for conversion in OUTPUT_CONVERSIONS
                    if conversion.source_unit == function.unit
                ),
            ]
        )
        self.unit_choice.currentTextChanged.connect(self.edited)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        row_counts = {False: 0, True: 0}
        self._fuel_fields = {
            name: field for name, field in self.fields.items() if field.parameter.is_fuel_property
        }
        self._typical_fuels = {
            name: properties
            for name, properties in build_typical_fuels().items()
            if self._fuel_fields and self._fuel_fields.keys() <= properties.keys()
        }
        self.fuel_choice = self._create_fuel_choice()
        if self._typical_fuels:
            grid.addWidget(make_label("Typical fuel", wrap=False), 0, 4 * is_wide)
            grid.addWidget(self.fuel_choice, 0, 4 * is_wide + 1, 1, 2)
            row_counts[is_wide] += 1
        for field in self.fields.values():
            parameter, is_right_column = (
                field.parameter,
                field.parameter.is_fuel_property and is_wide,
            )
            unit = (
                field.unit_choice
                if field.unit_choice.count() > 1
                else make_label(parameter.unit, "hint", wrap=False)
            )
            for column_index, widget in enumerate(
                [make_label(parameter.label, wrap=False), field.value_choice, unit]
            ):
                grid.addWidget(
                    widget, row_counts[is_right_column], column_index + 4 * is_right_column
                )
            row_counts[is_right_column] += 1
            field.value_choice.currentTextChanged.connect(self.edited)
            field.unit_choice.currentTextChanged.connect(self.edited)
        if self.unit_choice.count() > 1:
            grid.addWidget(make_label("Result in"), row_counts[False], 0)
            grid.addWidget(self.unit_choice, row_counts[False], 1)
        grid.setColumnMinimumWidth(3, 12)
        grid.setColumnStretch(1, 3)
        grid.setColumnStretch(5, 2 * is_wide)
        grid.setRowStretch(grid.rowCount(), 1)

    def show_call(self, call: CalculationCall) -> None:
        """Copy the arguments that this calculation has in common with `call`."""
        call_parameters = {parameter.name: parameter for parameter in call.function.parameters}
        for name, (argument_text, unit) in call.arguments.items():
            if (
                name in self.fields
                and call_parameters[name].unit == self.fields[name].parameter.unit
            ):
                self.fields[name].set_argument(argument_text, unit)
        self.unit_choice.setCurrentText(call.unit)

    def build_call(self, require_all: bool = True) -> CalculationCall:
        """Return the entered call. With `require_all`, a missing argument raises an error."""
        arguments, missing_labels = {}, []
        for name, field in self.fields.items():
            argument_text, default = field.get_argument_text(), field.parameter.default
            if not argument_text and default is None:
                missing_labels.append(field.parameter.label)
            elif argument_text and (default is None or argument_text != f"{default:g}"):
                arguments[name] = argument_text, field.unit_choice.currentText()
        if self._fuel_fields and not self._fuel_fields.keys() & arguments.keys():
            fuel_labels = {field.parameter.label for field in self._fuel_fields.values()}
            missing_labels = [label for label in missing_labels if label not in fuel_labels]
            missing_labels.append("a typical fuel or your own analysis")
        if missing_labels and require_all:
            raise IncompleteFormulaError(f"Still to give: {format_list(missing_labels)}.")
        return CalculationCall(self.function, arguments, self.unit_choice.currentText())

    def _create_fuel_choice(self) -> ComboBox:
        choice = ComboBox(list(self._typical_fuels), on_pick=self._fill_typical_fuel)
        choice.setPlaceholderText("choose, or type below")
        choice.setCurrentIndex(-1)
        choice.setToolTip(format_tooltip("Fills in typical values. Your own analysis is better."))
        for field in self._fuel_fields.values():
            field.value_choice.currentTextChanged.connect(lambda: choice.setCurrentIndex(-1))
        return choice

    def _fill_typical_fuel(self) -> None:
        fuel_name = self.fuel_choice.currentText()
        for name, field in self._fuel_fields.items():
            field.set_argument(f"{self._typical_fuels[fuel_name][name]:g}", field.parameter.unit)
        self.fuel_choice.setCurrentText(fuel_name)  # Each changed field has cleared it.


class IncompleteFormulaError(WorkbenchError):
    """The formula is incomplete, which is shown as a prompt and not as an error."""
