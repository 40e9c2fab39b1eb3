"""Downloads a small Llama-style model from Hugging Face, and writes it as llama.cpp reads it.

conda-forge's llama.cpp comes without the converter. Usage: to_gguf.py REPOSITORY OUTPUT
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download


def tensors_in(path):
    """The tensors of a safetensors file in bfloat16, which is the upper half of a float32."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16", name
            first, last = entry["data_offsets"]
            halves = np.frombuffer(data[start + first : start + last], np.uint16)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights, heads):
    """llama.cpp rotates neighbouring rows of a head, where Hugging Face pairs its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


repository, output = sys.argv[1:]
# By name, since not every mirror of the hub can list a repository's files.
for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
    folder = Path(hf_hub_download(repository, name)).parent
config = json.loads((folder / "config.json").read_text())
layers, heads, shared_heads = (config[f"num_{name}"] for name in ("hidden_layers", "attention_heads", "key_value_heads"))

writer = gguf.GGUFWriter(output, "llama")
writer.add_block_count(layers)
writer.add_head_count(heads)
writer.add_head_count_kv(shared_heads)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

tokenizer = json.loads((folder / "tokenizer.json").read_text())
vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
for name, weights in tensors_in(folder / "model.safetensors"):
    if "q_proj" in name or "k_proj" in name:
        weights = interleave(weights, heads if "q_proj" in name else shared_heads)
    kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
    writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
