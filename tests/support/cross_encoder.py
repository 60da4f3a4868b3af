"""A real cross-encoder as a folder that AGENTDESK_RERANKER can name, built from its published weights.

`python -m tests.support.cross_encoder FOLDER` writes it.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
INPUTS = ("input_ids", "token_type_ids", "attention_mask")
RUNTIME = "com.microsoft"


def write(folder):
    """BERT for one unpadded pair at a time, with its matrices quantised."""
    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {name.removeprefix("bert."): value for name, value in stored.items()}
    config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text())
    nodes, constants = [], []

    def named(value):
        if isinstance(value, str):
            return value
        constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(constants)}"))
        return constants[-1].name

    def node(kind, *inputs, **attributes):
        nodes.append(helper.make_node(kind, list(map(named, inputs)), [f"node{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def dense(values, name):
        matrix = weights[f"{name}.weight"].T
        scale = np.abs(matrix).max(axis=0) / 63
        rounded = np.round(matrix / scale).astype(np.int8)
        return node("DynamicQuantizeMatMul", values, rounded, scale, "", weights[f"{name}.bias"], domain=RUNTIME)

    def added(one, other, name):
        scale, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return node("LayerNormalization", node("Add", one, other), scale, bias, epsilon=config["layer_norm_eps"])

    places = node("CumSum", "attention_mask", np.int64(1), exclusive=1)
    word, segment, position = (
        node("Gather", weights[f"embeddings.{kind}_embeddings.weight"], ids)
        for kind, ids in [("word", "input_ids"), ("token_type", "token_type_ids"), ("position", places)]
    )
    state = added(node("Add", word, segment), position, "embeddings")
    layers = [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
    for layer in layers:
        keys, values = (dense(state, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        if layer == layers[-1]:  # The score is read from the first token alone.
            state = node("Gather", state, np.array([0]), axis=1)
        queries, heads = dense(state, f"{layer}.attention.self.query"), config["num_attention_heads"]
        attended = node("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=RUNTIME)
        state = added(state, dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = node("Gelu", dense(state, f"{layer}.intermediate.dense"), domain=RUNTIME)
        state = added(state, dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    score = dense(node("Tanh", dense(node("Gather", state, np.int64(0), axis=1), "pooler.dense")), "classifier")

    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in INPUTS]
    outputs = [helper.make_tensor_value_info(score, TensorProto.FLOAT, [1, 1])]
    graph = helper.make_graph(nodes, MODEL, inputs, outputs, constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=versions), folder / "model.onnx")
    shutil.copy(hf_hub_download(MODEL, "tokenizer.json"), folder / "tokenizer.json")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
