"""Reads the rules of `.fold` files."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lark import Token

from foldcheck.checks.rules.frontend.rule_compiler import compile_rule
from foldcheck.checks.rules.frontend.symbol_table import Macro
from foldcheck.checks.rules.rule import Rule
from foldcheck.encodings.declaration_file import FoldFile
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.syntax.fold.parser import RuleSpan

LIBRARY_DIRECTORY = Path(__file__).parents[3] / "proofs"
PROPAGATION_DIRECTORY = LIBRARY_DIRECTORY / "propagation"

_PRELUDE_PATH = Path(__file__).with_name("prelude.fold")
_MAX_ALIAS_LENGTH = 100_000  # aliases that repeat each other grow exponentially


class EncodingSample(NamedTuple):
    """An encoding, possibly with metavariables, that is substituted for `#sample` in each rule."""

    name: str
    encoding: str
    element: str = "i32"


class RuleEntry(NamedTuple):
    """A rule that is not compiled yet."""

    file: RuleFile
    span: RuleSpan
    sample: EncodingSample | None = None

    @property
    def name(self) -> str:
        return self.span.name + (f"/{self.sample.name}" if self.sample else "")

    @property
    def is_question(self) -> bool:
        return self.span.text.lstrip().startswith("question")

    def collect_source(self) -> str:
        """Return the text of the rule, its sample, and each alias and definition that they use transitively."""
        unused = dict(self.file.definition_texts)
        texts = [self.span.text, *([self.sample.encoding, self.sample.element] if self.sample else [])]
        for text in texts:
            names = re.findall(r"//.*|[#!%$]?\w+", text)
            texts += [unused.pop(name) for name in names if name in unused]
        return "\n".join(texts)

    def compile(self) -> Rule:
        """Return the compiled rule, or raise InputError."""
        aliases = dict(self.file.aliases)
        if self.sample:
            # Rename the sample's metavariables that have the same name as one of the rule's.
            own = set(re.findall(r"\$\w+", self.span.text.rpartition("}")[0]))
            encoding = re.sub(
                r"\$\w+",
                lambda metavariable: metavariable[0] + "_" * (metavariable[0] in own),
                self.sample.encoding,
            )
            aliases |= {"#sample": encoding, "!sample": self.sample.element}
        with self.file.source.locate_errors():
            return compile_rule(self.span.text, aliases, {**_load_prelude(), **self.file.macros})


class RuleFile:
    """The rules, aliases, macros and samples of a file.

    Raises InputError if the text between rules is malformed.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.source = path, FoldFile(path)
        self.aliases: dict[str, str] = {}
        self.macros: dict[str, Macro] = {}
        self.samples: list[EncodingSample] = []
        self.definition_texts: dict[str, str] = {}  # the source of each alias and definition, by name
        for node in self.source.declarations:
            name, *parts = node.children
            if node.data in ("definition", "alias"):
                self.definition_texts[str(name)] = self.source.get_source(node)
            if node.data == "definition":
                with self.source.locate_errors():
                    if name in self.macros:
                        raise_input_error(name, f"{name} is already defined")
                self.macros[str(name)] = Macro(parts[-1], tuple(map(str, parts[:-1])))
            elif node.data in ("alias", "sample"):
                text = _expand_aliases(self.source.get_source(parts[0]), self.aliases)
                if len(text) > _MAX_ALIAS_LENGTH:
                    with self.source.locate_errors():
                        raise_input_error(name, f"{name} stands for more than {_MAX_ALIAS_LENGTH:,} characters")
                if node.data == "alias":
                    self.aliases[str(name)] = text
                else:
                    self.samples.append(EncodingSample(str(name), text, *map(str, filter(None, parts[1:]))))

    @property
    def has_declarations(self) -> bool:
        """Whether it declares encodings or attributes, which must be loaded for its rules."""
        return any(node.data in ("encoding", "attribute") for node in self.source.declarations)

    def get_encoding_samples(self) -> list[EncodingSample]:
        """Return its samples.

        If it has none, return each declared encoding, with symbolic parameters and at rank 2.
        """
        derived = []
        for node in (node for node in self.source.declarations if node.data == "encoding" and not self.samples):
            text = " ".join(self.source.get_source(node.children[0].children[0]).split())
            text = re.sub(r"(?<=\w)\?(?= ?=)|:int\b|, ?\.\.\.", "", text)
            text = re.sub(r"(\$\w+)\.\.\.", r"\g<1>0, \g<1>1", re.sub(r"(\$\w+):ints\b", r"[\1...]", text))
            if re.search(r"\$\w+:", text):
                with self.source.locate_errors():
                    raise_input_error(node, "this encoding has non-integer metavariables; declare a `sample` of it")
            derived.append(EncodingSample(text.partition("<")[0].lstrip("#"), text))
        return self.samples or derived

    def list_entries(self, samples: list[EncodingSample]) -> Iterator[RuleEntry]:
        """Yield each rule, once for each sample if it uses `#sample`.

        Non-empty `samples` override the file's own.
        """
        for span in self.source.rules:
            if not re.search(r"^(?:(?!//).)*#sample\b", span.text, re.MULTILINE):
                yield RuleEntry(self, span)
            else:
                yield from [RuleEntry(self, span, sample) for sample in samples or self.samples] or [
                    RuleEntry(self, span)
                ]


def _expand_aliases(text: str, aliases: Mapping[str, str]) -> str:
    return " ".join(re.sub(r"#\w+(?![\w.<])", lambda match: aliases.get(match[0], match[0]), text).split())


@cache
def _load_prelude() -> dict[str, Macro]:
    """Return the prelude's macros without locations, so that errors are reported where a rule uses them."""
    macros = RuleFile(_PRELUDE_PATH).macros
    for node in (node for macro in macros.values() for node in macro.node.iter_subtrees()):
        node.meta.line = node.meta.column = 0
        for token in (child for child in node.children if isinstance(child, Token)):
            token.line = token.column = 0
    return macros
