"""Small ONNX files."""

import os

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# Before any test can import ONNX Runtime by itself.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def linear_graph(weights, shape=None, then="Identity", domain=""):
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["product"]),
        helper.make_node(then, ["product"], ["y"], domain=domain),
    ]
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape or [None, len(weights)])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32(weights), "w")],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def exported(estimator, spectra):
    from skl2onnx import to_onnx

    return to_onnx(estimator, np.float32(spectra[:1])).SerializeToString()
