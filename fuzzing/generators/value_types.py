"""The types of generated values."""

from collections.abc import Iterable
from typing import NamedTuple

from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    INDEX,
    ComplexType,
    FloatType,
    IntegerType,
    TensorType,
    Type,
    VectorType,
)

I1, I8, I16, I32, I64 = (IntegerType(width) for width in (1, 8, 16, 32, 64))
F16, BF16, F32, F64 = (FloatType(name) for name in ("f16", "bf16", "f32", "f64"))
COMPLEX_F32, COMPLEX_F64 = ComplexType(F32), ComplexType(F64)
ELEMENT_TYPES = (I1, I8, I16, I32, I64, INDEX, F16, BF16, F32, F64, COMPLEX_F32, COMPLEX_F64)


class ValueType(NamedTuple):
    """A type, with the run-time sizes of one execution in which every op is defined.

    `container` is "tensor", "vector", or "" for a scalar. `is_static` marks the sizes that the type states.
    """

    element: Type
    sizes: tuple[int, ...] = ()
    is_static: tuple[bool, ...] = ()
    container: str = ""

    def __str__(self) -> str:
        return str(self.to_ir())

    def to_ir(self) -> Type:
        """Return the IR type."""
        if self.container == "vector":
            return VectorType(self.sizes, self.element)
        shape = tuple(size if is_static else DYNAMIC for size, is_static in self.dims)
        return TensorType(shape, self.element) if self.container else self.element

    @property
    def dims(self) -> list[tuple[int, bool]]:
        """The size of each dim, and whether it is static."""
        return list(zip(self.sizes, self.is_static, strict=True))

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def is_tensor(self) -> bool:
        return self.container == "tensor"

    @property
    def is_scalar(self) -> bool:
        return not self.container

    @property
    def is_float(self) -> bool:
        return isinstance(self.element, FloatType)

    @property
    def is_numeric(self) -> bool:
        """Whether the elements are floats or integers wider than i1."""
        return self.is_float or (isinstance(self.element, IntegerType) and self.element is not I1)

    def with_element(self, element: Type) -> ValueType:
        """Return the type of the same shape with elements of type `element`."""
        return self._replace(element=element)

    def with_dims(self, dims: Iterable[tuple[int, bool]]) -> ValueType:
        """Return the tensor type with the same element type and these `dims`."""
        dims = list(dims)
        return ValueType(self.element, tuple(dim[0] for dim in dims), tuple(dim[1] for dim in dims), "tensor")

    def select_dims(self, indices: Iterable[int]) -> ValueType:
        """Return the tensor type that has the dims at `indices`, in that order."""
        return self.with_dims(self.dims[index] for index in indices)


INDEX_TYPE, BOOL_TYPE = ValueType(INDEX), ValueType(I1)


def make_static_type(element: Type, sizes: Iterable[int], container: str = "tensor") -> ValueType:
    """Return the tensor or vector type in which all `sizes` are static."""
    return ValueType(element).with_dims((size, True) for size in sizes)._replace(container=container)
