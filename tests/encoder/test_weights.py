"""Checkpoints as research groups publish them load whole, or are refused with the cause."""

import argparse
import re
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file

from trocar import InputError
from trocar.encoder.network import Network
from trocar.encoder.weights import load_weights

PICTURES = torch.randn(2, 3, 224, 224, generator=torch.Generator().manual_seed(0))


def vit(seed=0, **options):
    torch.manual_seed(seed)
    return timm.create_model("test_vit", **{"img_size": 224, "num_classes": 0, **options}).eval()


def under(prefix, state):
    return {prefix + name: tensor for name, tensor in state.items()}


@pytest.fixture
def load(tmp_path):
    def into(backbone, saved, name="weights.pth"):
        (save_file if name.endswith("safetensors") else torch.save)(saved, tmp_path / name)
        load_weights(backbone, tmp_path / name, architecture="it")
        return backbone

    return into


def same_features(first, second):
    with torch.no_grad():
        return torch.equal(first.forward_features(PICTURES), second.forward_features(PICTURES))


HEAD = {"dino_head.mlp.0.weight": torch.ones(3, 3), "head.weight": torch.ones(7, 64)}
LAYOUTS = {
    "plain": lambda own, other: own | HEAD,
    "data parallel": lambda own, other: {"state_dict": under("module.", own | HEAD), "epoch": 3},
    "MAE": lambda own, other: {
        "model": own | {"mask_token": torch.ones(1), "decoder_pred.bias": torch.ones(1)}
    },
    "DINO": lambda own, other: {
        "student": under("module.backbone.", other),
        "teacher": under("backbone.", own) | HEAD,
        "optimizer": {"state": {0: {"exp_avg": torch.ones(2)}}, "param_groups": [{"lr": 0.1}]},
        "args": argparse.Namespace(arch="vit"),
        "best": np.float64(0.5),
        "schedule": np.arange(3.0),
    },
    "DINOv2 in chunks": lambda own, other: {
        "teacher": {
            "backbone." + re.sub(r"blocks\.(\d)", lambda m: f"blocks.{int(m[1]) // 3}.{m[1]}", k): v
            for k, v in (own | {"mask_token": torch.ones(1)}).items()
        }
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_network_is_found_in_any_wrapping(layout, load):
    own, other = vit(1), vit(2)
    assert same_features(load(vit(), LAYOUTS[layout](own.state_dict(), other.state_dict())), own)


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin"])
def test_position_embeddings_of_another_input_size_are_resized(name, tmp_path):
    large = vit(1, img_size=448)
    large.pos_embed.data[0, 1:, 0] = torch.linspace(0, 1, 28).repeat_interleave(28)  # by row
    (save_file if "safe" in name else torch.save)(large.state_dict(), tmp_path / name)
    loaded = Network.from_weights(tmp_path / name, architecture="test_vit").backbone
    rows = loaded.pos_embed.detach()[0, 1:, 0].view(14, 14)
    assert torch.allclose(rows, torch.linspace(0.02, 0.98, 14)[:, None], atol=0.01)
    assert torch.equal(loaded.blocks[5].mlp.fc1.weight, large.blocks[5].mlp.fc1.weight)


def test_torchvisions_networks_compute_what_they_do_there(load):
    theirs = torchvision.models.VisionTransformer(224, 16, 2, 2, 64, 192).eval()
    theirs.heads = torch.nn.Identity()
    ours = load(vit(depth=2, init_values=None), theirs.state_dict())
    resnet = torchvision.models.resnet18().eval()
    our_resnet = load(timm.create_model("resnet18", num_classes=0).eval(), resnet.state_dict())
    resnet.fc = torch.nn.Identity()
    with torch.no_grad():
        assert torch.allclose(ours(PICTURES), theirs(PICTURES), atol=1e-4)
        assert torch.allclose(our_resnet(PICTURES), resnet(PICTURES), atol=1e-4)


def test_hugging_faces_dinov2_has_its_attention_in_three_parts(load):
    own, theirs = vit(1, init_values=0.5), {}
    for name, tensor in own.state_dict().items():
        for timms, other in {
            "blocks": "encoder.layer",
            "attn.proj": "attention.output.dense",
            r"ls(\d).gamma": r"layer_scale\1.lambda1",
            "^patch_embed.proj": "embeddings.patch_embeddings.projection",
            "^pos_embed": "embeddings.position_embeddings",
            "^cls": "embeddings.cls",
            "^norm": "layernorm",
        }.items():
            name = re.sub(timms, other, name)
        parts = zip(("query", "key", "value"), tensor.chunk(3), strict=False)
        split = {name.replace("attn.qkv", f"attention.attention.{k}"): v for k, v in parts}
        theirs |= split if "qkv" in name else {name: tensor}
    assert same_features(load(vit(init_values=1), theirs), own)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"depth": 5}, r"it lacks \d+ of them, such as blocks\.5"),
        ({"depth": 7}, r"no place for blocks\.6"),
        ({"reg_tokens": 4, "no_embed_class": True}, "reg_token|pos_embed"),
        ({"patch_size": 14}, r"patch_embed.proj.weight has the shape \(64, 3, 14, 14\), not"),
        ({"mlp_ratio": 2}, r"blocks.0.mlp.fc1.weight has the shape \(128, 64\), not \(192, 64\)"),
    ],
)
def test_a_near_relative_is_refused_and_nothing_is_loaded(options, cause, load):
    backbone = vit()
    with pytest.raises(InputError, match=cause):
        load(backbone, {"teacher": under("backbone.", vit(1, **options).state_dict())})
    assert same_features(backbone, vit())


def test_a_training_that_diverged_is_refused(load):
    with pytest.raises(InputError, match=r"norm\.bias holds values that are not finite"):
        load(vit(), vit().state_dict() | {"norm.bias": torch.full((64,), torch.nan)})


class Touches:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


def test_code_in_a_checkpoint_is_not_run(load, tmp_path):
    for saved in ({"model": vit().state_dict(), "hook": Touches(tmp_path / "ran")}, vit()):
        with pytest.raises(InputError, match=r"would run code .*state_dict"):
            load(vit(), saved)
    assert not (tmp_path / "ran").exists()


def test_files_that_are_not_weights_are_explained(load, tmp_path):
    with pytest.raises(InputError, match="no dictionary of weights"):
        load(vit(), {"epoch": 3})
    load(vit(), vit().state_dict())
    load(vit(), vit().state_dict(), "weights.safetensors")
    for content, cause in [
        (b"", "not a safetensors file or a PyTorch"),
        (b"<!DOCTYPE html><title>Sign in</title>", "not a safetensors file or a PyTorch"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ((tmp_path / "weights.pth").read_bytes()[:-999], "damaged"),
        ((tmp_path / "weights.safetensors").read_bytes()[:-999], "unfinished"),
    ]:
        (tmp_path / "bad.pt").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load_weights(vit(), tmp_path / "bad.pt", architecture="it")
