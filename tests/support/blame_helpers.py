"""Inputs and accessors for the tests of blame."""


def make_addi_chain(*constants):
    """Return a chain of `nsw` additions of `constants`. `AddIAddConstant` keeps `nsw` although 100 + 100 wraps."""
    lines = [
        f"%k{index} = arith.constant {constant} : i8\n"
        f"%x{index + 1} = arith.addi %x{index}, %k{index} overflow<nsw> : i8"
        for index, constant in enumerate(constants)
    ]
    return "func.func @f(%x0: i8) -> i8 {\n" + "\n".join(lines) + f"\nreturn %x{len(constants)} : i8\n}}\n"


def get_only_result(report):
    (result,) = report.results
    return result
