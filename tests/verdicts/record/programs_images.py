"""Architectures of timm, torchvision and diffusers, for the `programs` suite."""

from dataclasses import replace
from functools import partial
from typing import Any

import diffusers
import timm
import torch
import torchvision
from programs_truth import Builders, Subject, calling
from torch import nn

TIMM = """coat_lite_tiny convit_tiny eca_nfnet_l0 edgenext_xx_small efficientvit_b0 eva02_tiny_patch14_224 halonet26t
    lambda_resnet26t levit_128s mixer_s32_224 mobilenetv4_conv_small mobilevit_xxs pit_ti_224 resnest14d
    tf_efficientnet_lite0 volo_d1_224"""
TORCHVISION = "alexnet googlenet mobilenet_v3_small resnet18 shufflenet_v2_x0_5 squeezenet1_1 lraspp_mobilenet_v3_large"


def classifier(net: nn.Module, side: int = 224) -> Subject:
    sizes = [{"b": 2, "h": side}, {"b": 1}, {"h": side + 32}, {"h": side - 3}, {"h": 8}]
    return calling(net, {"image": f"f32[b,3,h,{side}]"}, lambda net, image: net(image), sizes)


def from_timm(name: str) -> Subject:
    net = timm.create_model(name)
    return classifier(net, net.pretrained_cfg["input_size"][1])


def from_torchvision(name: str) -> Subject:
    options = {"weights_backbone": None} if name.endswith("large") else {}
    return classifier(torchvision.models.get_model(name, **options))


def video() -> Subject:
    sizes = [{"b": 2, "t": 4, "h": 32}, {"b": 1, "t": 1}, {"h": 17}, {"h": 1}]
    return calling(
        torchvision.models.video.r2plus1d_18(), {"clip": "f32[b,3,t,h,32]"}, lambda net, clip: net(clip), sizes
    )


def regions() -> Subject:
    """The operators that detectors are built from."""

    def detect(net: Any, image: torch.Tensor, boxes: torch.Tensor, offset: torch.Tensor) -> Any:
        ops = torchvision.ops
        pooled = [pool(image, boxes, 2) for pool in (ops.roi_align, ops.roi_pool, ops.ps_roi_align, ops.ps_roi_pool)]
        return pooled, net(image, offset)

    inputs = {"image": "f32[b,8,h,9]", "boxes": "f32[k,5]", "offset": "f32[b,18,h-2+extra,7]"}
    sizes = [{"b": 2, "h": 8, "k": 3, "extra": 0}, {"b": 3, "h": 11, "k": 1}, {"extra": 1}]
    return replace(calling(torchvision.ops.DeformConv2d(8, 4, 3), inputs, detect, sizes), counted=False)


BLOCKS = {"block_out_channels": (8, 16), "norm_num_groups": 4, "layers_per_block": 1}
CODER = {"down_block_types": ("DownEncoderBlock2D",) * 2, "up_block_types": ("UpDecoderBlock2D",) * 2} | BLOCKS
HEADS = {"num_attention_heads": 2, "attention_head_dim": 16, "num_layers": 1, "in_channels": 4, "out_channels": 4}
IMAGE, CLIP, TIME, PROMPT = "f32[b,4,h,w]", "f32[b,4,3,h,w]", "f32[b]", "f32[b,s,16]"
PROMPTED = {"hidden_states": IMAGE, "timestep": TIME, "encoder_hidden_states": PROMPT}

# Each class, with its config and its inputs.
DIFFUSERS: dict[str, tuple[dict[str, Any], dict[str, str]]] = {
    "UNet2DModel": (
        BLOCKS
        | {"down_block_types": ("DownBlock2D", "AttnDownBlock2D"), "up_block_types": ("AttnUpBlock2D", "UpBlock2D")},
        {"sample": "f32[b,3,h,w]", "timestep": TIME},
    ),
    "UNet2DConditionModel": (
        BLOCKS
        | {"down_block_types": ("CrossAttnDownBlock2D", "DownBlock2D"), "cross_attention_dim": 16}
        | {"up_block_types": ("UpBlock2D", "CrossAttnUpBlock2D"), "attention_head_dim": 2},
        {"sample": IMAGE, "timestep": TIME, "encoder_hidden_states": PROMPT},
    ),
    "UNet3DConditionModel": (
        BLOCKS
        | {"down_block_types": ("CrossAttnDownBlock3D", "DownBlock3D"), "cross_attention_dim": 16}
        | {"up_block_types": ("UpBlock3D", "CrossAttnUpBlock3D"), "attention_head_dim": 4},
        {"sample": CLIP, "timestep": TIME, "encoder_hidden_states": PROMPT},
    ),
    "AutoencoderKL": (CODER, {"sample": "f32[b,3,h,w]"}),
    "AutoencoderTiny": ({}, {"sample": "f32[b,3,h,w]"}),
    "VQModel": (CODER, {"sample": "f32[b,3,h,w]"}),
    "DiTTransformer2DModel": (
        HEADS | {"sample_size": 16},
        {"hidden_states": "f32[b,4,h,h]", "timestep": TIME, "class_labels": "i64[b]"},
    ),
    "PixArtTransformer2DModel": (HEADS | {"sample_size": 16, "cross_attention_dim": 16}, PROMPTED),
    "SD3Transformer2DModel": (
        HEADS
        | {"joint_attention_dim": 16, "caption_projection_dim": 32, "pooled_projection_dim": 8}
        | {"sample_size": 16, "pos_embed_max_size": 12},
        PROMPTED | {"pooled_projections": "f32[b,8]"},
    ),
    "FluxTransformer2DModel": (
        HEADS
        | {"num_single_layers": 1, "joint_attention_dim": 16, "pooled_projection_dim": 8}
        | {"axes_dims_rope": (4, 6, 6)},
        PROMPTED
        | {"hidden_states": "f32[b,h,4]", "pooled_projections": "f32[b,8]"}
        | {"img_ids": "f32[h,3]", "txt_ids": "f32[s,3]"},
    ),
    "WanTransformer3DModel": (
        HEADS | {"text_dim": 16, "ffn_dim": 16, "rope_max_seq_len": 12},
        PROMPTED | {"hidden_states": CLIP},
    ),
    "SanaTransformer2DModel": (
        HEADS
        | {"num_cross_attention_heads": 2, "cross_attention_head_dim": 16, "cross_attention_dim": 32}
        | {"caption_channels": 16, "sample_size": 16},
        PROMPTED,
    ),
}


def from_diffusers(name: str) -> Subject:
    config, inputs = DIFFUSERS[name]
    sizes = [{"b": 2, "h": 16, "w": 16, "s": 5}, {"b": 1, "s": 1}, {"h": 24}, {"w": 15}, {"h": 32}, {"h": 1}]
    return calling(getattr(diffusers, name)(**config), inputs, lambda net, **inputs: net(**inputs)[0], sizes)


def builders() -> Builders:
    return (
        {f"timm/{name}": partial(from_timm, name) for name in TIMM.split()}
        | {f"torchvision/{name}": partial(from_torchvision, name) for name in TORCHVISION.split()}
        | {"torchvision/r2plus1d_18": video, "torchvision/regions": regions}
        | {f"diffusers/{name}": partial(from_diffusers, name) for name in DIFFUSERS}
    )
