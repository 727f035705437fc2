"""Converts CREPE's published Keras weights, of any size, to the file that `qbhdb models` installs.

    python crepe-to-onnx.py model-tiny.h5.bz2 crepe.onnx

Needs the packages h5py and onnx.
"""

import bz2
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Imported by name, so that checking this file's types needs neither package.
h5py = import_module("h5py")
onnx = import_module("onnx")


def read_weights(path: Path) -> dict[str, NDArray[np.float32]]:
    """Each array under a name such as `conv1-BN/gamma`."""
    content = bz2.decompress(path.read_bytes()) if path.suffix == ".bz2" else path.read_bytes()
    weights = {}

    def keep(name: str, item: Any) -> None:  # noqa: ANN401
        if isinstance(item, h5py.Dataset):
            layer, _, array = name.removesuffix(":0").split("/")[-3:]
            weights[f"{layer}/{array}"] = np.asarray(item, dtype=np.float32)

    h5py.File(io.BytesIO(content)).visititems(keep)
    return weights


def main(source: Path, target: Path) -> None:
    weights = read_weights(source)
    constants: dict[str, NDArray[Any]] = {**weights, "column": np.array([-1, 1, 1024], dtype=np.int64)}
    nodes: list[Any] = []

    def add(operator: str, *inputs: str, **attributes: object) -> None:
        flow = nodes[-1].output[0] if nodes else "frames"
        nodes.append(onnx.helper.make_node(operator, [flow, *inputs], [f"step{len(nodes)}"], **attributes))

    add("Reshape", "column")
    for layer in (f"conv{number}" for number in range(1, 7)):
        kernel = weights[f"{layer}/kernel"]
        width, stride = len(kernel), 4 if layer == "conv1" else 1
        constants[f"{layer}/kernel"] = kernel.reshape(width, *kernel.shape[-2:]).transpose(2, 1, 0)
        pads = [(width - stride) // 2, (width - stride + 1) // 2]
        shape = {"kernel_shape": [width], "strides": [stride], "pads": pads, "dilations": [1], "group": 1}
        add("Conv", f"{layer}/kernel", f"{layer}/bias", **shape)
        add("Relu")
        statistics = (f"{layer}-BN/{name}" for name in ("gamma", "beta", "moving_mean", "moving_variance"))
        add("BatchNormalization", *statistics, epsilon=1e-3)
        add("MaxPool", kernel_shape=[2], strides=[2], pads=[0, 0])
    add("Transpose", perm=[0, 2, 1])
    add("Flatten")
    add("Gemm", "classifier/kernel", "classifier/bias")
    add("Sigmoid")

    def table(name: str, columns: int) -> object:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", columns])

    arrays = [onnx.numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = onnx.helper.make_graph(
        nodes, "crepe", [table("frames", 1024)], [table(nodes[-1].output[0], 360)], arrays
    )
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8)
    onnx.checker.check_model(model)
    onnx.save(model, target)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
