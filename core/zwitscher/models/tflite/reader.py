"""A TFLite flatbuffer as a plain graph of tensors and operators."""

import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tflite
from numpy.typing import NDArray

from zwitscher.errors import ZwitscherError

Array = NDArray[Any]

_INDEX_TYPES = {tflite.TensorType.INT32: "<i4", tflite.TensorType.INT64: "<i8"}
_ELEMENT_TYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2"} | _INDEX_TYPES
_QUANTISED_TYPES = {tflite.TensorType.UINT8: "u1"} | _INDEX_TYPES
_OPTION_TABLES = {number: name for name, number in vars(tflite.BuiltinOptions).items()}


class UnsuitableModelError(Exception):
    """The file is not what a converter expects. `converting` words it for the user."""


@contextmanager
def converting(source: Path, expected: str) -> Iterator[None]:
    """Name the file, and what it should have been, when its conversion fails."""
    try:
        yield
    except UnsuitableModelError as cause:
        raise ZwitscherError(f"{source} is not {expected}: {cause}.") from cause
    # Converters take the graph apart on trust; another one has other numbers and sizes of parts.
    except (AttributeError, LookupError, ValueError) as error:
        raise ZwitscherError(f"{source} is not {expected}: it is built differently.") from error


class Quantisation(NamedTuple):
    """An integer n stands for `(n - zero) * scale`."""

    scale: float
    zero: int


@dataclass(eq=False)
class Tensor:
    shape: tuple[int, ...]  # a size that is only known at run time reads 1
    holds_indices: bool
    quantisation: Quantisation | None = None
    data: Array | None = field(default=None, repr=False)
    producer: "Operator | None" = field(default=None, repr=False)

    @property
    def is_image(self) -> bool:
        return len(self.shape) == 4

    @property
    def is_pixel(self) -> bool:
        return self.shape[:-1] == (1, 1, 1)

    @property
    def constant(self) -> Array:
        if self.data is None:
            raise UnsuitableModelError("a tensor that should be constant is computed")
        return self.data

    def made_by(self, kind: str) -> "Operator":
        """The nearest operator of a kind on the way back along first inputs."""
        operator = self.producer
        while operator is not None and operator.kind != kind:
            operator = operator.inputs[0].producer
        if operator is None:
            raise UnsuitableModelError(f"it has no {kind} operator where one is expected")
        return operator


@dataclass(eq=False)
class Operator:
    kind: str  # the schema's name, such as CONV_2D
    inputs: list[Tensor]  # without the optional ones that are absent
    outputs: list[Tensor]
    options: Any  # the schema's table for this kind, if it has one


@dataclass
class Model:
    inputs: list[Tensor]
    outputs: list[Tensor]
    operators: list[Operator]  # in the order in which they run

    def expect_shapes(self, takes: tuple[int, ...], gives: tuple[int, ...]) -> None:
        """Insist on one input and one output of the given shapes."""
        found = [tensor.shape for tensor in self.inputs + self.outputs]
        if found != [takes, gives]:
            raise UnsuitableModelError(
                f"its inputs and outputs have the shapes {found}, not {[takes, gives]}"
            )

    def operators_between(self, given: Collection[Tensor], wanted: Tensor) -> list[Operator]:
        """What has to run, in order, to get one tensor from some others."""
        needed, operators = {wanted}, []
        for operator in reversed(self.operators):
            if any(output in needed and output not in given for output in operator.outputs):
                operators.append(operator)
                needed.update(operator.inputs)
        return operators[::-1]


def read_model(path: Path, *, quantised: bool = False) -> Model:
    """The main graph of a file, with weights in half precision widened to float32.

    A quantised model must be of the kind with unsigned bytes and one scale to a tensor.
    """
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UnsuitableModelError(f"it cannot be read ({error.strerror})") from error
    if not tflite.Model.ModelBufferHasIdentifier(content, 0):
        raise UnsuitableModelError("it is not a TFLite file")
    try:
        return _read_main_graph(tflite.Model.GetRootAs(content, 0), quantised)
    # A flatbuffer has no checksum or length: damage shows as offsets that lead nowhere.
    except (struct.error, AttributeError, LookupError, TypeError, ValueError) as error:
        raise UnsuitableModelError("it is truncated or damaged; fetch it again") from error


def _read_main_graph(model: tflite.Model, quantised: bool) -> Model:
    graph = model.Subgraphs(0)
    tensors = [
        _read_tensor(model, graph.Tensors(i), quantised) for i in range(graph.TensorsLength())
    ]

    def listed(numbers: Array) -> list[Tensor]:
        return [tensors[number] for number in numbers if number >= 0]

    operators = []
    read: set[Tensor] = set()
    for stored in map(graph.Operators, range(graph.OperatorsLength())):
        kind = tflite.BUILTIN_OPCODE2NAME[model.OperatorCodes(stored.OpcodeIndex()).BuiltinCode()]
        inputs, outputs = listed(stored.InputsAsNumpy()), listed(stored.OutputsAsNumpy())
        read.update(inputs)
        if not read.isdisjoint(outputs):
            raise UnsuitableModelError("its operators run in a circle, or out of order")
        if kind == "DEQUANTIZE" and inputs[0].data is not None:
            outputs[0].data = inputs[0].data.astype(np.float32)
            continue
        operators.append(Operator(kind, inputs, outputs, _read_options(stored)))
        for output in outputs:
            output.producer = operators[-1]
    return Model(listed(graph.InputsAsNumpy()), listed(graph.OutputsAsNumpy()), operators)


def _read_tensor(model: tflite.Model, stored: tflite.Tensor, quantised: bool) -> Tensor:
    shape = tuple(map(stored.Shape, range(stored.ShapeLength())))
    tensor = Tensor(shape, holds_indices=stored.Type() in _INDEX_TYPES)
    if quantised and (scales := stored.Quantization()) and scales.ScaleLength() == 1:
        tensor.quantisation = Quantisation(scales.Scale(0), scales.ZeroPoint(0))
    buffer = model.Buffers(stored.Buffer())
    if buffer.DataLength():
        types, fault = (
            (_QUANTISED_TYPES, "its weights are not unsigned bytes")
            if quantised
            else (_ELEMENT_TYPES, "its weights are quantised; use the FP32 file")
        )
        if stored.Type() not in types:
            raise UnsuitableModelError(fault)
        tensor.data = buffer.DataAsNumpy().view(types[stored.Type()]).reshape(shape)
    return tensor


def _read_options(stored: tflite.Operator) -> Any:
    table = stored.BuiltinOptions()
    if table is None:
        return None
    options = getattr(tflite, _OPTION_TABLES[stored.BuiltinOptionsType()])()
    options.Init(table.Bytes, table.Pos)
    return options
