"""Networks in 8-bit integers, which ONNX Runtime makes and runs, on x86 and on Arm."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import onnxruntime
import torch
from torch import Tensor, nn

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.extras import require
from foveadent.files.atomic import replacing
from foveadent.files.temporary import temporary_folder

_SOURCE = "made_from"
_IN_INTEGERS = ["Conv", "Add", "Relu", "MaxPool", "Resize"]

onnxruntime.disable_telemetry_events()  # In case it was imported before `foveadent` was


class Int8Network:
    """Takes and gives tensors, as the network that `write_int8` was given did."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options)
        except Exception as error:  # Its errors have no common class.
            raise InputError(
                f"{path} is damaged.",
                code="damaged-model",
                remedy="Restore it, or remove it to run the model in floats.",
            ) from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.made_from = self._session.get_modelmeta().custom_metadata_map.get(_SOURCE)

    def __call__(self, *inputs: Tensor) -> list[Tensor]:
        return list(map(torch.from_numpy, self._session.run(None, _feed(self._inputs, inputs))))


def int8_path(model: Path | str, stage: str) -> Path:
    return Path(model, "models", f"{stage}.int8.onnx")


def write_int8(
    network: nn.Module, typical: Sequence[Sequence[Tensor]], path: Path, *, made_from: str
) -> None:
    """Exports a network on the CPU, with the activation ranges that its `typical` inputs give.

    The convolutions run in integers, and so does what lies between them. The rest stays exact.
    """
    require("train")
    import onnx
    from onnxruntime import quantization

    names = [f"input_{index}" for index in range(len(typical[0]))]

    class Inputs(quantization.CalibrationDataReader):
        feeds = (_feed(names, each) for each in typical)

        def get_next(self) -> dict[str, Array] | None:
            return next(self.feeds, None)

    with temporary_folder() as scratch, _quietly():
        floats, integers = Path(scratch, "floats.onnx"), Path(scratch, "integers.onnx")
        torch.onnx.export(
            network.eval(), tuple(typical[0]), floats, input_names=names, verbose=False
        )
        quantization.quantize_static(
            floats,
            integers,
            Inputs(),
            op_types_to_quantize=_IN_INTEGERS,
            nodes_to_quantize=_between_convolutions(onnx.load(floats).graph.node),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Without VNNI, pairs of products are summed in 16 bits.
        )
        model = onnx.load(integers)
    del model.graph.value_info[:]
    for each in (*model.graph.node, *model.graph.initializer):
        del each.metadata_props[:]  # The exporter's stack traces name this machine's folders.
    onnx.helper.set_model_props(model, {_SOURCE: made_from})
    with replacing(path) as file:
        file.write(model.SerializeToString())


def _between_convolutions(nodes: Iterable) -> list[str]:
    chosen, results = [], set()
    for node in nodes:
        follows = node.op_type in _IN_INTEGERS and node.input[0] in results
        if follows or node.op_type == "Conv":
            chosen.append(node.name)
            results.update(node.output)
    return chosen


def _feed(names: Sequence[str], inputs: Sequence[Tensor]) -> dict[str, Array]:
    return {name: each.contiguous().numpy() for name, each in zip(names, inputs, strict=True)}


@contextmanager
def _quietly() -> Iterator[None]:
    """Both tools warn of optional packages and steps that do not concern the user."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
