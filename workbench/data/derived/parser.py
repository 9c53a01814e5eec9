"""Parses a formula into a postfix program over registered functions. No text is executed."""

import math
from dataclasses import dataclass
from functools import lru_cache

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.data.derived.function import Function
from workbench.data.derived.operators import (
    BINARY_OPERATORS,
    COMPARISON_PRECEDENCE,
    POWER_PRECEDENCE,
    UNARY_OPERATORS,
)
from workbench.data.derived.registry import FUNCTIONS
from workbench.data.derived.time_windows import Span
from workbench.data.derived.tokenizer import Token, tokenise_formula

MAX_LENGTH, MAX_NESTING, MAX_INPUTS = 10_000, 50, 100
SECONDS_PER_UNIT = {"s": 1, "min": 60, "h": 3600, "d": 86_400}


@dataclass(frozen=True)
class Call:
    function: Function
    #: The names of the given arguments, in stack order.
    argument_names: tuple[str, ...]
    #: The source text of each argument.
    argument_texts: tuple[str, ...] = ()


#: In postfix order. A `Token` is a reference to a tag.
Program = tuple[float | Span | Token | Call, ...]


@lru_cache(maxsize=4096)
def parse_formula(formula: str) -> Program:
    """Parse `formula`, raising `WorkbenchError` with the position of any syntax error."""
    if len(formula) > MAX_LENGTH:
        raise WorkbenchError(
            f"The formula is over the limit of {MAX_LENGTH:,} characters. Split it into "
            "several derived tags."
        )
    return _Parser(formula).parse_program()


def list_referenced_tags(formula: str) -> list[str]:
    """Return the distinct tag names in `formula`, in order of first use."""
    return list(
        dict.fromkeys(
            instruction.text
            for instruction in parse_formula(formula)
            if isinstance(instruction, Token)
        )
    )


class _Parser:
    """A precedence-climbing parser that appends instructions to `program`."""

    def __init__(self, formula: str) -> None:
        self.formula = formula
        self.remaining_tokens = list(tokenise_formula(formula))[::-1]
        self.last_token = Token("start", "", 0, 0)
        self.program: list[float | Span | Token | Call] = []

    def parse_program(self) -> Program:
        self.accept_symbol("=")  # Spreadsheet formulas start with it.
        if self.remaining_tokens[-1].kind == "end":
            raise WorkbenchError("The formula is empty. Type one such as [Mill A] + [Mill B].")
        self.parse_expression(0)
        if self.remaining_tokens[-1].kind != "end":
            raise self.build_syntax_error()
        return tuple(self.program)

    def pop_token(self) -> Token:
        self.last_token = self.remaining_tokens.pop()
        return self.last_token

    def peek_symbol(self, offset: int = 0) -> str:
        token = self.remaining_tokens[-1 - offset]
        return token.text if token.kind == "symbol" else ""

    def accept_symbol(self, symbol: str) -> bool:
        return self.peek_symbol() == symbol and bool(self.pop_token())

    def parse_expression(self, depth: int, min_precedence: int = 0) -> None:
        if depth > MAX_NESTING:
            raise WorkbenchError(
                f"The formula nests more than {MAX_NESTING} deep. Split it into several "
                "derived tags."
            )
        self.parse_operand(depth + 1)
        previous = 0
        while (
            self.peek_symbol() in BINARY_OPERATORS
            and BINARY_OPERATORS[self.peek_symbol()][0] > min_precedence
        ):
            precedence, function = BINARY_OPERATORS[self.pop_token().text]
            if precedence == previous == COMPARISON_PRECEDENCE:
                raise WorkbenchError("Compare two values at a time, as in 2 < O2 and O2 < 6.")
            self.parse_expression(
                depth + 1, precedence - (precedence == POWER_PRECEDENCE)
            )  # ^ is right-associative.
            self.program.append(Call(function, ("a", "b")))
            previous = precedence

    def parse_operand(self, depth: int) -> None:
        kind = self.remaining_tokens[-1].kind
        if kind == "number":
            self.program.append(self.parse_literal())
        elif kind == "word" and self.peek_symbol(1) == "(":
            self.parse_call(depth)
        elif kind in ("word", "tag"):
            self.program.append(self.pop_token())
        elif self.peek_symbol() in UNARY_OPERATORS:
            precedence, function = UNARY_OPERATORS[self.pop_token().text]
            self.parse_expression(depth, precedence)
            self.program.append(Call(function, ("x",)))
        elif self.accept_symbol("("):
            self.parse_expression(depth)
            if not self.accept_symbol(")"):
                raise self.build_syntax_error()
        else:
            position = (
                "the end" if kind == "end" else f"character {self.remaining_tokens[-1].start + 1}"
            )
            raise WorkbenchError(f"A tag or a number is missing at {position}.")

    def parse_literal(self) -> float:
        if not math.isfinite(value := float(self.pop_token().text)):
            raise WorkbenchError(f"The number {self.last_token.text[:20]} is too large.")
        return value

    def parse_span(self) -> Span:
        if self.remaining_tokens[-1].kind == "number":
            length, unit = self.parse_literal(), self.pop_token().text.lower()
            if unit in SECONDS_PER_UNIT:
                return Span(length * SECONDS_PER_UNIT[unit], in_rows=False)
            if unit in ("row", "rows") and length.is_integer():
                return Span(length, in_rows=True)
        raise WorkbenchError(
            "Give the span as a number and s, min, h, d or rows, such as 30 min or "
            "6 rows. It cannot be negative: a formula cannot use future rows."
        )

    def parse_call(self, depth: int) -> None:
        name = self.pop_token().text
        if not (function := FUNCTIONS.get(name.lower())):
            hint = format_suggestion(name, FUNCTIONS) or " Put a tag's name in square brackets."
            raise WorkbenchError(f'There is no function "{name}".{hint}')
        self.pop_token()
        arguments: dict[str, str] = {}
        while not self.accept_symbol(")"):
            if arguments and self.is_at_decimal_comma() and not _has_fixed_arity(function):
                raise self.build_syntax_error()
            if (arguments and not self.accept_symbol(",")) or self.remaining_tokens[
                -1
            ].kind == "end":
                raise self.build_syntax_error()
            key = self.parse_argument_name(function, arguments)
            start = self.remaining_tokens[-1].start
            if function.is_windowed and key == "span":
                self.program.append(self.parse_span())
            else:
                self.parse_expression(depth)
            arguments[key] = self.formula[start : self.last_token.end]
        for parameter in function.parameters:
            if parameter.default is None and parameter.name not in arguments:
                raise WorkbenchError(
                    f'{function.name} lacks "{parameter.name}": {function.signature}.'
                )
        self.program.append(Call(function, tuple(arguments), tuple(arguments.values())))

    def parse_argument_name(self, function: Function, arguments: dict[str, str]) -> str:
        names = [parameter.name for parameter in function.parameters]
        # Only built-in calculations take keyword arguments: elsewhere "Mill = 1" is a comparison.
        if (
            function.title
            and self.remaining_tokens[-1].kind == "word"
            and self.peek_symbol(1) == "="
        ):
            key, _ = self.pop_token().text.lower(), self.pop_token()
            if key not in names:
                hint = format_suggestion(key, names) or f" Write {function.signature}."
                raise WorkbenchError(f'{function.name} has no input "{key}".{hint}')
        elif list(arguments)[: len(names)] != names[: len(arguments)]:
            raise WorkbenchError(f"Name every input of {function.name} after the first named one.")
        elif len(arguments) < len(names):
            key = names[len(arguments)]
        elif function.is_variadic and len(arguments) < MAX_INPUTS:
            key = str(len(arguments))
        else:
            max_count = MAX_INPUTS if function.is_variadic else len(names)
            raise WorkbenchError(
                f"{function.signature} takes at most {max_count}. Remove an input, and write "
                "decimals with a point."
            )
        if key in arguments:
            raise WorkbenchError(f'{function.name} is given "{key}" twice. Remove one.')
        return key

    def is_at_decimal_comma(self) -> bool:
        following = self.formula[self.last_token.end : self.last_token.end + 2]
        return self.last_token.kind == "number" and following[:1] == "," and following[1:].isdigit()

    def build_syntax_error(self) -> WorkbenchError:
        token = self.remaining_tokens[-1]
        if token.kind == "end":
            return WorkbenchError("A bracket is not closed. Add ).")
        if self.is_at_decimal_comma():
            return WorkbenchError(
                f"The comma at character {token.start + 1} is unclear. Write decimals with a "
                "point, thousands with no comma, and a space after a comma between inputs."
            )
        hint = "Put an operator such as * before it, or put a name with spaces in square brackets."
        return WorkbenchError(
            f'"{token.text[:40]}" at character {token.start + 1} is not expected. '
            + ("Remove it, or check the brackets." if self.peek_symbol() in (")", ",") else hint)
        )


def _has_fixed_arity(function: Function) -> bool:
    """Return True if a decimal comma in a call of `function` would give too many arguments."""
    return not function.is_variadic and all(
        parameter.default is None for parameter in function.parameters
    )
