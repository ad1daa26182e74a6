"""No mutant of a correct rewrite passes, where the mutation is outside function bodies. SEED changes the draws."""

import os
import random
import re

import pytest
from module_texts import make_call, make_function, make_global, make_load, make_resources, verify

MUTANT_COUNT = 20
ATTRIBUTES = ("llvm.noundef", "llvm.noalias", "llvm.align = 8", "llvm.zeroext", "my.flag")
BLOB_TYPES = ("tensor<8xi8>", "tensor<2xf32>", "tensor<5xi32>", "tensor<8x!my.byte>")


def make_module(rng, increment):
    """Return a module in which each symbol, constant and blob is observable. `increment` computes `%r`."""
    blob_type = rng.choice(BLOB_TYPES)
    handle = rng.choice(
        [f"dense_resource<w> : {blob_type}", f"#my.data<dense_resource<w> : {blob_type}>", "#my.data<w>"]
    )
    members = [
        make_global("exported", "[11, 12]"),
        make_global("table", "[13, 14]", "private"),
        make_global("inner", "[15, 16]", "private"),
        '"my.global"() {sym_name = "outer", sym_visibility = "private", to = @inner} : () -> ()\n',
        'memref.global "public" constant @weights : memref<2xi32> = dense_resource<v>\n',
        make_function("increment", increment, visibility="private"),
        make_function("f", make_call("increment")),
        make_function("load", make_load(), visibility="private"),
        make_function("read", make_call("load")),
        make_function("follow", '%r = "my.load"() {from = @outer} : () -> i32'),
        make_function("blob", f'%r = "my.constant"() {{value = {handle}}} : () -> i32'),
    ]
    rng.shuffle(members)
    return "".join(members) + make_resources(v="0102030405060708", w="1112131415161718")


def replace_one(rng, text, pattern, replace):
    match = rng.choice(list(re.finditer(pattern, text)))
    return text[: match.start()] + replace(match[0]) + text[match.end() :]


def mutate_global(rng, text):
    return replace_one(rng, text, r"\b1[1-6](?=[],])", lambda value: str(int(value) + rng.randrange(1, 99)))


def mutate_visibility(rng, text):
    opposites = {
        '"public"': '"private"',
        '"private"': '"public"',
        "func  @": "func private @",
        "func private @": "func @",
    }
    return replace_one(rng, text, "|".join(opposites), opposites.get)


def mutate_parameter_attribute(rng, text):
    return replace_one(rng, text, r"i32 (?=\))", lambda type: f"{type}{{{rng.choice(ATTRIBUTES)}}}")


def mutate_function_attribute(rng, text):
    return replace_one(
        rng, text, r"(?<=\)  )\{\n", lambda brace: f"attributes {{{rng.choice(ATTRIBUTES)}}} {brace}"
    )


def mutate_blob(rng, text):
    def mutate_bytes(digits):
        data = bytearray.fromhex(digits)
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        return rng.choice([data.hex(), digits[:-2], digits + "00"])

    return replace_one(rng, text, r"(?<=0x04000000)\w+", mutate_bytes)


@pytest.mark.parametrize(
    "mutate", [mutate_global, mutate_visibility, mutate_parameter_attribute, mutate_function_attribute, mutate_blob]
)
def test_no_mutant_passes(mutate, no_tools):
    one = "%c = arith.constant 1 : i32\n"
    for index in range(MUTANT_COUNT):
        seed = f"{os.environ.get('SEED', 0)} {mutate.__name__} {index}"
        before, after = (
            make_module(random.Random(seed), f"{one}%r = arith.addi {operands} : i32")
            for operands in ("%x, %c", "%c, %x")
        )
        assert verify(before, after).exit_code == 0
        mutant = mutate(random.Random(seed), after)
        assert verify(before, mutant).exit_code in (1, 3), mutant
