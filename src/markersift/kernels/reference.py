"""Named tuples that compiled functions pass by reference.

Numba passes a tuple by value, as some ten numbers for each array in it. For a solver's working
memory that is hundreds of arguments to every call, which are slow to compile and to run.
"""

import zlib
from typing import Any, TypeVar

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

Class = TypeVar("Class", bound=type)


class _Reference(types.Type):
    """The Numba type of a pointer to the fields of a named tuple."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        super().__init__(name=f"{name}_{zlib.crc32(repr(fields).encode()):x}")
        self.fields = fields


def by_reference(cls: Class) -> Class:
    """Have kernels take this named tuple by reference.

    They can read its fields by name, and cannot unpack, build or return it.
    """

    @typeof_impl.register(cls)
    def _(value: Any, _: object) -> _Reference:
        fields = {name: typeof(field) for name, field in value._asdict().items()}
        return _Reference(cls.__name__, fields)

    return cls


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    """The data model that tells Numba to hold a reference as one pointer."""

    def __init__(self, manager: Any, reference: _Reference) -> None:
        fields = [manager[field].get_value_type() for field in reference.fields.values()]
        super().__init__(manager, reference, ir.LiteralStructType(fields).as_pointer())


@unbox(_Reference)
def _unbox(reference: _Reference, value: Any, c: Any) -> Any:
    """Emit code that copies the fields to the stack. The caller's tuple keeps the arrays alive."""
    without_counting = c.context.subtarget(enable_nrt=False).get_python_api(c.builder)
    pointer = cgutils.alloca_once(c.builder, c.context.get_value_type(reference).pointee)
    for index, field in enumerate(reference.fields.values()):
        native = without_counting.to_native_value(field, c.pyapi.tuple_getitem(value, index))
        c.builder.store(native.value, cgutils.gep_inbounds(c.builder, pointer, 0, index))
    return NativeValue(pointer, is_error=c.pyapi.c_api_error())


@infer_getattr
class _FieldTypes(AttributeTemplate):
    """Tells Numba the type of each field."""

    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        """Return the type of the field of this name, or None."""
        return reference.fields.get(name)


@lower_getattr_generic(_Reference)
def _field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    """Emit the load of a field. It is marked as constant, so that LLVM moves it out of loops."""
    index = list(reference.fields).index(name)
    field = builder.load(cgutils.gep_inbounds(builder, pointer, 0, index))
    field.set_metadata("invariant.load", builder.module.add_metadata([]))
    return field
