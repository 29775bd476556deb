"""Finding a timm network's weights in a checkpoint, and loading all of them or none.

A checkpoint keeps its network under any prefix (`teacher.backbone.`, `state_dict.module.`), beside
heads and an optimiser. So every prefix that holds enough tensors is tried.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from trocar.encoder.checkpoints import State, read_tensors
from trocar.errors import InputError

# Where a file has two copies of the network, the averaged one is the one to evaluate.
_AVERAGED = re.compile(r"teacher|target_encoder|(?<![a-z])ema(?![a-z])")
_PATCHES = "patch_embed.proj.weight"

# Other libraries' names for a vision transformer's weights, where timm does not convert them.
_VIT_NAMES = {
    r"^blocks\.\d+\.(\d+)\.": r"blocks.\1.",  # DINOv2 trains its blocks in chunks
    # torchvision
    r"^class_token": "cls_token",
    r"^conv_proj": "patch_embed.proj",
    r"^encoder\.layers\.encoder_layer_": "blocks.",
    r"self_attention\.in_proj_": "attn.qkv.",
    r"self_attention\.out_proj": "attn.proj",
    r"^(blocks\.\d+)\.ln_": r"\1.norm",
    r"mlp\.(0|linear_1)\.": "mlp.fc1.",
    r"mlp\.(3|linear_2)\.": "mlp.fc2.",
    # Hugging Face's DINOv2
    r"^embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"^embeddings\.(\w+_tokens?)$": r"\1",
    r"^encoder\.layer\.": "blocks.",
    r"attention\.attention\.": "attn.",
    r"attention\.output\.dense": "attn.proj",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
    # both
    r"^(encoder\.pos_embedding|embeddings\.position_embeddings)": "pos_embed",
    r"^(encoder\.ln|layernorm)\.": "norm.",
}


class _Misfit(Exception):
    """Why some tensors are not a network's weights, and how many of its weights they do hold."""

    def __init__(self, cause: str, found: int) -> None:
        super().__init__(cause)
        self.found = found


def load_weights(backbone: Any, file: Path, *, architecture: str) -> None:
    """Load a file into a timm model. Position embeddings are resized to its input size."""
    misfits = [_Misfit(f"it has too few tensors, or none named {_first_name(backbone)}", 0)]
    for state in _candidates(read_tensors(file), least=len(list(backbone.parameters())) // 4):
        try:
            backbone.load_state_dict(_fitted(state, backbone))
        except _Misfit as misfit:
            misfits.append(misfit)
        else:
            return
    closest = max(misfits, key=lambda misfit: misfit.found)
    raise InputError(
        f"{file}: its weights do not fit {architecture}: {closest}", code="weights_do_not_fit"
    )


def _first_name(backbone: Any) -> str:
    return str(next(iter(backbone.state_dict())))


def _candidates(tensors: State, *, least: int) -> Iterator[State]:
    """The tensors under each prefix that has `least` or more, with the prefix taken off."""
    counts = Counter(
        name[: dot.end()] for name in tensors for dot in re.finditer(r"^|\.", name)
    ).items()
    prefixes = [prefix for prefix, count in counts if count >= least]
    for prefix in sorted(prefixes, key=lambda prefix: not _AVERAGED.search(prefix)):
        yield {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def _fitted(state: State, backbone: Any) -> State:
    """A complete state for the backbone. Heads are dropped; any other difference is a misfit."""
    own: State = backbone.state_dict()
    if _PATCHES in own and not own.keys() <= state.keys():
        state = _with_timm_names(state)
    if _PATCHES in own and _PATCHES in state and own[_PATCHES].shape != state[_PATCHES].shape:
        # timm would resample these, which makes another network of it.
        raise _Misfit(_other_shape(_PATCHES, state, own), len(own))
    state = _converted(state, backbone)

    heads = _heads(backbone)
    needed = [
        name
        for name in own
        if name.partition(".")[0] not in heads and not name.endswith("num_batches_tracked")
    ]
    found = sum(name in state for name in needed)
    for name in needed:
        if name not in state:
            raise _Misfit(f"it lacks {len(needed) - found} of them, such as {name}", found)
        if state[name].shape != own[name].shape:
            raise _Misfit(_other_shape(name, state, own), found)
        if not state[name].float().isfinite().all():
            raise _Misfit(f"{name} holds values that are not finite", found)
    for name in sorted(state.keys() - own.keys() - dict(backbone.named_buffers()).keys()):
        part = name.partition(".")[0]
        if part not in heads and (hasattr(backbone, part) or part == "dist_token"):
            raise _Misfit(f"that network has no place for {name}", found)
    # What is left never runs. Zeros keep the encoder's id the same at every loading.
    return {
        name: state[name]
        if name in state and state[name].shape == value.shape
        else torch.zeros_like(value)
        for name, value in own.items()
    }


def _with_timm_names(state: State) -> State:
    renamed = {}
    for name, tensor in state.items():
        for theirs, timms in _VIT_NAMES.items():
            name = re.sub(theirs, timms, name)
        renamed[name] = tensor
    for query in [name for name in renamed if ".attn.query." in name]:
        parts = [query.replace(".query.", f".{part}.") for part in ("query", "key", "value")]
        if all(part in renamed for part in parts):
            renamed[query.replace(".query.", ".qkv.")] = torch.cat(list(map(renamed.pop, parts)))
    return renamed


def _converted(state: State, backbone: Any) -> State:
    """By timm's own filter, which knows the authors' names and resizes position embeddings."""
    convert = getattr(sys.modules[type(backbone).__module__], "checkpoint_filter_fn", None)
    try:
        return convert(dict(state), backbone) if convert else state
    except (AssertionError, AttributeError, LookupError, RuntimeError, ValueError):
        return state  # not this network's, as the comparison of names and shapes will say


def _heads(backbone: Any) -> set[str]:
    """The top-level modules that come after the features."""
    named = backbone.pretrained_cfg.get("classifier") or ()
    names = [named] if isinstance(named, str) else named
    return {"head", "fc_norm", *(name.partition(".")[0] for name in names)}


def _other_shape(name: str, state: State, own: State) -> str:
    return f"{name} has the shape {tuple(state[name].shape)}, not {tuple(own[name].shape)}"
