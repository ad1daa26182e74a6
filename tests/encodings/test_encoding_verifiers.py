"""The built-in encoding verifiers accept exactly the types that the real tools accept."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldcheck import InputError
from foldcheck.encodings.registry import Declarations
from foldcheck.syntax.attribute_parser import AttributeParser
from foldcheck.toolchain.opt_tool import OptTool, find_tool


def join_with_commas(items):
    return ", ".join(map(str, items))


def format_tensor_type(shape, element, encoding):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}, {encoding}>"


def make_shape_strategy(rank):
    ranks = st.sampled_from([rank] * 8 + [0, rank + 1, max(rank - 1, 0)])
    return ranks.flatmap(
        lambda length: st.lists(st.sampled_from(["?", "?", 0, 3, 8]), min_size=length, max_size=length)
    )


def draw_optional(draw, *texts):
    return draw(st.sampled_from([""] * 2 * len(texts) + list(texts)))


@st.composite
def draw_sparse_type(draw):
    rank = draw(st.integers(1, 3))
    coordinates = [f"d{dim}" for dim in draw(st.permutations(range(rank)))]
    for dim in draw(st.sets(st.integers(0, rank - 1), max_size=2)):
        size = draw(st.sampled_from([2, 4]))
        coordinates[coordinates.index(f"d{dim}")] += f" floordiv {size}"
        coordinates.append(f"d{dim} mod {draw(st.sampled_from([size] * 7 + [3]))}")
    coordinates = draw(
        st.sampled_from([coordinates] * 12 + [coordinates[::-1], coordinates[1:], [*coordinates, "d0"]])
    )
    common_formats = [
        "dense",
        "dense",
        "compressed",
        "loose_compressed",
        "compressed(nonunique)",
        "compressed(nonordered)",
    ]
    rare_formats = [
        "batch",
        "singleton",
        "singleton(soa)",
        "singleton(nonunique)",
        "dense(nonunique)",
        "compressed(soa)",
    ]
    formats = [draw(st.sampled_from(common_formats * 2 + rare_formats)) for _ in coordinates]
    if formats and draw(st.integers(0, 3)) == 0:
        last = draw(
            st.sampled_from(
                ["structured[2, 4]", "structured[1, 2]", "structured[3, 2]", "structured[2, 4](nonordered)"]
            )
        )
        formats = [*(draw(st.sampled_from(["dense"] * 5 + [other])) for other in formats[1:]), last]
    slices = ["(0, 4, 1)", "(?, ?, ?)", "(2, ?, 2)", "(0, 0, 1)", "(1, 2, 0)"]
    is_slice = draw(st.integers(0, 5)) == 0
    dims = [
        f"d{index}" + (f" : #sparse_tensor<slice{draw(st.sampled_from(slices))}>" if is_slice else "")
        for index in range(rank)
    ]
    levels = [f"{coordinate} : {format}" for coordinate, format in zip(coordinates, formats, strict=True)]
    fields = [
        f"map = ({join_with_commas(dims)}) -> ({join_with_commas(levels)})",
        draw_optional(draw, "posWidth = 8", "posWidth = 0", "posWidth = 64", "posWidth = 7"),
        draw_optional(draw, "crdWidth = 16", "crdWidth = 32", "crdWidth = 128"),
        draw_optional(
            draw, "explicitVal = 1.0 : f32", "explicitVal = 1.0 : f32", "explicitVal = 1.0", "explicitVal = 2 : i8"
        ),
        draw_optional(draw, "implicitVal = 0.0 : f32", "implicitVal = -0.0 : f32", "implicitVal = 1.0 : f32"),
    ]
    encoding = f"#sparse_tensor.encoding<{{{join_with_commas(filter(None, fields))}}}>"
    return format_tensor_type(
        draw(make_shape_strategy(rank)), draw(st.sampled_from(["f32"] * 4 + ["i8"])), encoding
    )


@st.composite
def draw_stablehlo_type(draw):
    bounds = join_with_commas(
        entries := draw(st.lists(st.sampled_from(["?", "?", 8, 0, -1]), min_size=1, max_size=3))
    )
    encoding = draw(
        st.sampled_from([f"#stablehlo.bounds<{bounds}>", f"#stablehlo.type_extensions<bounds = [{bounds}]>"])
    )
    return format_tensor_type(
        draw(make_shape_strategy(len(entries))), draw(st.sampled_from(["f32", "i1"])), encoding
    )


@st.composite
def draw_iree_encoding(draw, is_nested=False):
    kind = draw(
        st.sampled_from(
            ["encoding"] * 3 + ["padding", "packed_storage", "identity"] + ["layout"] * 2 * (not is_nested)
        )
    )
    if kind == "padding":
        padding = draw(st.lists(st.sampled_from([0, 32, "?", -1]), min_size=1, max_size=3))
        return f"#iree_encoding.padding<[{join_with_commas(padding)}]>"
    if kind == "layout":
        members = draw(st.lists(draw_iree_encoding(True), max_size=2))
        return f"#iree_encoding.layout<[{join_with_commas(members)}]>"
    if kind != "encoding":
        return f"#iree_encoding.{kind}"
    three_dim_map, two_dim_map = "affine_map<(m, n, k) -> (m, k)>", "affine_map<(m, n) -> (n, m)>"
    maps = draw(
        st.lists(
            st.sampled_from(
                [three_dim_map, three_dim_map, three_dim_map, two_dim_map, f"[{three_dim_map}, {two_dim_map}]"]
            ),
            max_size=3,
        )
    )
    fields = [
        f"operand_index = {draw(st.integers(0, 3))}, op_type = matmul, element_types = [f32, f32, f32]",
        f"user_indexing_maps = [{join_with_commas(maps)}]" if maps else "",
        draw_optional(draw, "iteration_sizes = [4, ?, 8]", "iteration_sizes = [4, 8]"),
    ]
    return f"#iree_encoding.encoding<{join_with_commas(filter(None, fields))}>"


IREE_TYPES = st.builds(
    format_tensor_type,
    make_shape_strategy(2),
    st.sampled_from(["f32", "i8", "i4", "i2", "i1", "f4E2M1FN"]),
    draw_iree_encoding(),
)


def is_legal(text):
    try:
        type = AttributeParser().parse(text)
    except InputError:
        return False
    assert Declarations().find_encoding(type.encoding), f"no declaration matches {text}"
    return Declarations().find_violated_rule(type) is None


@pytest.mark.parametrize(
    ("types", "tool"),
    [(draw_sparse_type(), "mlir_opt"), (draw_stablehlo_type(), "iree_opt"), (IREE_TYPES, "iree_opt")],
)
def test_encoding_verifiers_match_tool(types, tool, request):
    texts = set()

    @settings(max_examples=1000)
    @given(types)
    def collect_text(text):
        texts.add(text)

    collect_text()
    texts = sorted(texts)
    opt = OptTool(find_tool(request.getfixturevalue(tool)), 30)
    outcomes = opt.run_chunks([f"func.func private @f({text})" for text in texts], [])
    failures = {
        text: outcome.failure for text, outcome in zip(texts, outcomes, strict=True) if not outcome.has_crashed
    }
    assert {text: failure for text, failure in failures.items() if is_legal(text) == bool(failure)} == {}
    accepted_count = sum(failure is None for failure in failures.values())
    assert min(accepted_count, len(failures) - accepted_count) >= 50


@pytest.mark.parametrize(
    ("encoding", "legal"),
    [
        ("{blocked}", True),
        ("#ttg.blocked<{{sizePerThread = [3], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}}>", False),
        ("#ttg.blocked<{{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [1]}}>", False),
        ("#ttg.blocked<{{sizePerThread = [1, 1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}}>", False),
        ("#ttg.slice<{{dim = 1, parent = {blocked}}}>", True),
        ("#ttg.slice<{{dim = 2, parent = {blocked}}}>", False),
        ("#ttg.slice<{{dim = 0, parent = #ttg.slice<{{dim = 1, parent = {blocked}}}>}}>", False),
        ("#ttg.slice<{{dim = 5, parent = #other.layout}}>", True),
        ("#ttg.dot_op<{{opIdx = 0, parent = {blocked}}}>", True),
        ("#ttg.dot_op<{{opIdx = 2, parent = {blocked}}}>", False),
        ("#ttg.dot_op<{{opIdx = 0, parent = {blocked}, kWidth = 2}}>", False),
        ("#ttg.dot_op<{{opIdx = 0, parent = {ampere}, kWidth = 2}}>", True),
        ("#ttg.dot_op<{{opIdx = 0, parent = {ampere}}}>", False),
        (
            "#ttg.linear<{{register = [[0, 1]], lane = [[0, 2], [1, 0], [0, 0]], warp = [[2, 0]], block = []}}>",
            True,
        ),
        ("#ttg.linear<{{register = [[0, 1]], lane = [[0, 4], [1, 0]], warp = [], block = []}}>", False),
        ("#ttg.linear<{{register = [[1, 1]], lane = [[0, 2], [2, 0]], warp = [], block = []}}>", False),
    ],
)
def test_triton_layouts(encoding, legal):
    blocked = (
        "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
    )
    ampere = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>"
    assert is_legal(format_tensor_type([32, 32], "f32", encoding.format(blocked=blocked, ampere=ampere))) == legal
