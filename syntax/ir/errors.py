"""The errors that parsing and verification report for an input."""


class InputError(Exception):
    """An unusable input. `line` and `column` are 1-based, and 0 if the error has no location."""

    file = ""  # set only if it differs from the file being checked

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column


class UnknownSyntaxError(InputError):
    """An op in a custom form that foldcheck cannot parse."""

    def __init__(self, op_name: str, line: int) -> None:
        super().__init__(f"foldcheck does not know the custom syntax of {op_name}", line)
        self.op_name = op_name


class InvalidIRError(InputError):
    """Well-formed text that violates a rule of MLIR's verifier."""


def verify_that(condition: object, message: str) -> None:
    """Raise InvalidIRError with `message` unless `condition` holds. The verifier adds the op and its line."""
    if not condition:
        raise InvalidIRError(message)
