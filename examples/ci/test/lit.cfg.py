# ruff: noqa: F821 (lit defines `config`)
import lit.formats

config.name = "example"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.substitutions.append(("%cleanup", "--canonicalize --cse"))
