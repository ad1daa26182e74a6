"""Random mutations of the text of a function, preferably in generic form. Each returns text that may be invalid."""

import re

FLAGS = {
    r"#arith\.overflow<.*?>": [f"#arith.overflow<{flags}>" for flags in ("none", "nsw", "nuw", "nsw, nuw")],
    r"#arith\.fastmath<.*?>": [f"#arith.fastmath<{flags}>" for flags in ("none", "nnan", "ninf")],
    r'(?<="arith\.divsi")\(.*?\)(?= :)|(?<="arith\.shr.i")\(.*?\)(?= :)': [r"\g<0> <{isExact}>"],
    r"\btrue\b|\bfalse\b": ["true", "false"],
}
OP_FAMILIES = [
    ["addi", "subi", "muli"],
    ["andi", "ori", "xori", "maxsi", "minsi", "maxui"],
    ["addf", "subf", "mulf", "divf", "maximumf"],
    ["extsi", "extui"],
]


def replace_random_match(rng, pattern, text, replace):
    """Return `text` with `replace` applied to one match, if there is any."""
    start = text.index("{\n", text.index("func.func"))  # the signature stays
    matches = list(re.compile(pattern).finditer(text, start))
    if not matches:
        return text
    match = rng.choice(matches)
    return text[: match.start()] + replace(match) + text[match.end() :]


def mutate_number(rng, text):
    def perturb_number(match):
        if "." in match[0]:
            return f"{rng.choice([-float(match[0]), float(match[0]) + 1]):e}"
        return str(int(match[0]) + rng.choice([-1, 1]))

    return replace_random_match(rng, r"(?<![\w%#.^-])-?\d{1,18}(\.\d+(e[-+]?\d+)?)?(?![\w.])", text, perturb_number)


def swap_two_items(rng, match):
    items = match[0].split(", ")
    i, j = rng.sample(range(len(items)), 2)
    items[i], items[j] = items[j], items[i]
    return ", ".join(items)


def swap_operands(rng, text):
    return replace_random_match(rng, r'(?<="\()%[^,)]+(, %[^,)]+)+', text, lambda match: swap_two_items(rng, match))


def permute_list(rng, text):
    """Swap two entries of a list of numbers, or two results of an affine map."""
    pattern = r"(?<=array<i64: )[^,>]+(, [^,>]+)+|(?<=-> \()[^,()<%]*\bd\d[^,()]*(, [^,()]+)+(?=\)>)"
    return replace_random_match(rng, pattern, text, lambda match: swap_two_items(rng, match))


def mutate_flag(rng, text):
    pattern = rng.choice(list(FLAGS))
    return replace_random_match(rng, pattern, text, lambda match: match.expand(rng.choice(FLAGS[pattern])))


def replace_operand(rng, text):
    names = re.findall(r"%[\w#]+", text)
    return replace_random_match(rng, r"%[\w#]+(?=[,)])(?![^\n]* = \")", text, lambda _: rng.choice(names))


def replace_op(rng, text):
    family = rng.choice(OP_FAMILIES)
    return replace_random_match(rng, "|".join(family), text, lambda _: rng.choice(family))


def replace_select_with_logic(rng, text):
    """Replace an i1 select with a bitwise op, which is poison if either operand is."""
    pattern = r'"arith.select"\((%\w+), (%\w+), (%\w+)\) : \(i1, i1, i1\)'
    replacement = rng.choice([r'"arith.andi"(\1, \2) : (i1, i1)', r'"arith.ori"(\1, \3) : (i1, i1)'])
    return replace_random_match(rng, pattern, text, lambda match: match.expand(replacement))


def mutate_list_length(rng, text):
    """Delete or duplicate an entry of a list."""
    pattern = r"(?<=[\[(:,] )-?\d+, |(?<=[\[(])(-?\d+|d\d|%\w+), "
    return replace_random_match(rng, pattern, text, lambda match: match[0] * rng.choice([0, 2]))


def replace_type(rng, text):
    """Change the size, rank or element type in every occurrence of one type, so that uses match definitions."""
    types = re.findall(r"(?:tensor|vector)<(?:[\d?]+x)*\w+>|\b(?:[if]\d+|index)\b(?![>:])", text)
    old = rng.choice(types or ["index"])
    kind, _, inner = old.rstrip(">").rpartition("<")
    *sizes, element = re.split(r"(?<=[\d?])x", inner)
    if sizes and rng.random() < 0.7:
        dim = rng.randrange(len(sizes))
        sizes[dim : dim + 1] = rng.choice([["?"], ["?"], [str(rng.randint(0, 5))], ["2"], [], [sizes[dim], "1"]])
    else:
        element = rng.choice(["i1", "i16", "i32", "ui32", "index", "f16", "f32", "f64"])
    new = f"{kind}<{'x'.join([*sizes, element])}>" if kind else element
    return re.sub(rf"(?<![\w<]){re.escape(old)}(?![\w>])", new, text)


SEMANTIC_MUTATIONS = [
    mutate_number,
    swap_operands,
    permute_list,
    mutate_flag,
    replace_operand,
    replace_op,
    replace_select_with_logic,
]
