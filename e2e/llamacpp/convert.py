# /// script
# dependencies = ["gguf==0.19.0", "huggingface-hub", "numpy"]
# ///
"""Downloads SmolLM2-135M-Instruct, and writes it as the GGUF file that the argument names.

llama.cpp's own converter needs PyTorch, which is many times the size of this model.
"""

import json
import os
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import hf_hub_download

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def read_file(name):
    return Path(hf_hub_download(REPOSITORY, name)).read_bytes()


def read_tensors():
    """Yields the name and float32 values of each bfloat16 tensor in the safetensors file."""
    data = read_file("model.safetensors")
    header_end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:header_end])
    header.pop("__metadata__", None)
    for name, info in header.items():
        assert info["dtype"] == "BF16", info
        start, end = info["data_offsets"]
        high_bits = numpy.frombuffer(data[header_end + start : header_end + end], dtype="<u2")
        yield name, (high_bits.astype("<u4") << 16).view("<f4").reshape(info["shape"])


def interleave_heads(weights, head_count):
    """Reorders the rows of each attention head for llama.cpp's rotary embedding."""
    return weights.reshape(head_count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_config(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special_tokens = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special_tokens else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def add_tensors(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_counts = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in read_tensors():
        head_count = head_counts.get(name.split(".")[-2])
        if head_count:
            weights = interleave_heads(weights, head_count)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)


def write_model(output_path):
    config = json.loads(read_file("config.json"))
    temporary_path = output_path + ".partial"
    writer = gguf.GGUFWriter(temporary_path, "llama")
    add_config(writer, config)
    add_tokenizer(writer, json.loads(read_file("tokenizer.json")))
    add_tensors(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    os.replace(temporary_path, output_path)


write_model(sys.argv[1])
