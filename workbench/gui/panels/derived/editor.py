"""The editor of one derived tag: a formula, or the form of a built-in calculation."""

from collections.abc import Mapping
from contextlib import suppress

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.data.derived.calculation_call import CalculationCall
from workbench.data.derived.registry import CALCULATIONS, FUNCTIONS
from workbench.data.derived.tokenizer import quote_tag_name
from workbench.gui.panels.derived.calculation_form import CalculationForm, IncompleteFormulaError
from workbench.gui.panels.derived.formula_edit import FormulaEdit
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox

FORMULA_CHOICE = "Formula"
FORMULA_HELP = (
    "Use + − * / ^ and brackets. Type [ for a list of tags, or the start of a function's name. "
    "Spans are in s, min, h, d or rows."
)


class DerivedTagEditor(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        #: The unit of each available tag.
        self._tag_units: Mapping[str, str] = {}
        self.form: CalculationForm | None = None
        self.calculation_choice = ComboBox(
            [FORMULA_CHOICE, *(function.title for function in CALCULATIONS)], min_characters=34
        )
        self.calculation_choice.picked.connect(self._on_calculation_changed)
        self.help_label = make_label(FORMULA_HELP, "hint")
        self.formula_edit = FormulaEdit()
        self.formula_edit.setFixedHeight(76)
        self.formula_edit.setTabChangesFocus(True)
        self.formula_edit.textChanged.connect(self.edited)
        self.tag_list = ComboBox()
        self.tag_list.picked.connect(self._insert_tag)
        self._general_functions = [
            function for function in FUNCTIONS.values() if not function.title
        ]
        self.function_list = ComboBox(
            [f"{f.signature}:  {f.help}" for f in self._general_functions]
        )
        self.function_list.picked.connect(self._insert_function)
        for choices, text in (
            (self.tag_list, "Insert tag"),
            (self.function_list, "Insert function"),
        ):
            choices.setPlaceholderText(text)
            choices.setCurrentIndex(-1)
        self._insert_controls = make_row(self.tag_list, self.function_list)
        top = make_row(
            make_label("Calculation", "heading", wrap=False),
            self.calculation_choice,
            None,
            self._insert_controls,
        )
        self._layout = set_column_layout(self, top, self.help_label, self.formula_edit)

    def set_available_tags(self, tag_units: Mapping[str, str]) -> None:
        """Offer the tags of `tag_units` in the lists and in completion."""
        if tag_units != self._tag_units:
            self._tag_units, self.formula_edit.tags = tag_units, list(tag_units)
            self.tag_list.set_options(list(tag_units))
            self.tag_list.setCurrentIndex(-1)

    def show_formula(self, formula: str) -> None:
        """Load `formula`, in a form if it is one built-in calculation."""
        call = CalculationCall.from_formula(formula) if formula else None
        self.calculation_choice.setCurrentText(call.function.title if call else FORMULA_CHOICE)
        self.formula_edit.setPlainText(formula)
        self._show_form(call)

    def get_formula(self) -> str:
        """Return the formula text, or raise `IncompleteFormulaError`."""
        if self.form:
            return self.form.build_call().formula
        if not (text := self.formula_edit.toPlainText().strip()):
            raise IncompleteFormulaError("Type a formula, or choose a built-in calculation.")
        return text

    def get_result_unit(self) -> str:
        """Return the unit of the built-in calculation's result, or "" if it is unknown."""
        if not self.form:
            return ""
        first_field = next(iter(self.form.fields.values()))
        return self.form.unit_choice.currentText() or self._tag_units.get(
            first_field.value_choice.currentText(), ""
        )

    def _on_calculation_changed(self) -> None:
        """Carry the entered values over to the newly selected form, or to the formula text."""
        call = None
        with suppress(WorkbenchError):
            call = (
                self.form.build_call(require_all=False)
                if self.form
                else CalculationCall.from_formula(self.get_formula())
            )
            self.formula_edit.setPlainText(self.get_formula())
        self._show_form(call)

    def _show_form(self, call: CalculationCall | None) -> None:
        if self.form:
            self.form.hide()
            self.form.deleteLater()
        choice_index = self.calculation_choice.currentIndex()
        self.form = (
            CalculationForm(
                CALCULATIONS[choice_index - 1], self._tag_units, self.window().width() > 1200
            )
            if choice_index
            else None
        )
        self.help_label.setText(self.form.function.help if self.form else FORMULA_HELP)
        self.formula_edit.setVisible(not self.form)
        self._insert_controls.setVisible(not self.form)
        if self.form:
            if call:
                self.form.show_call(call)
            self.form.edited.connect(self.edited)
            self._layout.addWidget(self.form)
        self.edited.emit()

    def _insert_tag(self) -> None:
        self.formula_edit.insert_text(quote_tag_name(self.tag_list.currentText()))
        self.tag_list.setCurrentIndex(-1)

    def _insert_function(self) -> None:
        function = self._general_functions[self.function_list.currentIndex()]
        self.formula_edit.insert_text(f"{function.name}()")
        self.help_label.setText(f"{function.signature}: {function.help} {FORMULA_HELP}")
        self.function_list.setCurrentIndex(-1)
