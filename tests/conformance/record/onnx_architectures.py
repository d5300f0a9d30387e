#!/usr/bin/env python3
"""Record `verify` cases for more exported architectures, in the way of onnx_graphs.py."""

import torchvision
import transformers
from onnx_graphs import IMAGE, TOKENS, VOCABULARY, Architecture, main, transformer
from torch import nn


class Tagger(nn.Module):
    """Two layers of a bidirectional LSTM."""

    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(VOCABULARY, 8), nn.Linear(12, 5)
        self.lstm = nn.LSTM(8, 6, num_layers=2, bidirectional=True, batch_first=True)

    def forward(self, ids):
        x, (hidden, _) = self.lstm(self.embedding(ids))
        return self.head(x), hidden


class Segmenter(nn.Module):
    """A feature pyramid with dilated branches, resized to the image."""

    def __init__(self):
        super().__init__()
        self.stages = nn.ModuleList(nn.Conv2d(i, o, 3, stride=2, padding=1) for i, o in [(3, 4), (4, 8), (8, 16)])
        self.pyramid = torchvision.ops.FeaturePyramidNetwork([4, 8, 16], 8)
        self.head = torchvision.models.segmentation.deeplabv3.ASPP(8, [2, 4], 8)
        self.classes = nn.Sequential(nn.Conv2d(8, 12, 1), nn.PixelShuffle(2), nn.MaxPool2d(3, 2, ceil_mode=True))

    def forward(self, image):
        x, features = image, {}
        for index, stage in enumerate(self.stages):
            x = features[str(index)] = stage(x).relu()
        x = self.classes(self.head(self.pyramid(features)["0"]))
        return nn.functional.interpolate(x, size=image.shape[2:], mode="bilinear").argmax(1)


def configured(name, config, **options):
    return lambda: getattr(transformers, name)(getattr(transformers, config)(**options))


def cached_step(module, ids, mask, key, value):
    cache = transformers.DynamicCache(config=module.config)
    cache.update(key, value, 0)
    logits = module(input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True).logits
    return logits, cache.layers[0].keys, cache.layers[0].values


def first(module, *inputs):
    return module(*inputs)[0]


ONE_LAYER = {"num_hidden_layers": 1, "intermediate_size": 48}
ARCHITECTURES = {
    "vit": Architecture(
        transformer("ViTModel", "ViTConfig", image_size=32, patch_size=8, **ONE_LAYER),
        IMAGE,
        lambda module, image: module(image, interpolate_pos_encoding=True).to_tuple(),
    ),
    "t5": Architecture(
        configured(
            "T5Model",
            "T5Config",
            vocab_size=VOCABULARY,
            d_model=32,
            d_kv=8,
            d_ff=48,
            num_layers=1,
            num_heads=4,
            attn_implementation="eager",
        ),
        {**TOKENS, "decoder_input_ids": ("int64", ["batch", "past"])},
        lambda module, ids, mask, targets: module(ids, mask, targets, use_cache=False)[0],
    ),
    "convnext": Architecture(
        configured("ConvNextModel", "ConvNextConfig", num_stages=3, hidden_sizes=[8, 16, 24], depths=[1, 1, 1]),
        IMAGE,
        lambda module, image: module(image).to_tuple(),
    ),
    # torch.export unrolls a recurrent layer, and so fixes the length.
    "lstm": Architecture(Tagger, {"input_ids": TOKENS["input_ids"]}, exporters=("legacy",)),
    "neox": Architecture(
        transformer("GPTNeoXForCausalLM", "GPTNeoXConfig", **ONE_LAYER),
        {
            **TOKENS,
            "attention_mask": ("int64", ["batch", "past + seq"]),
            **dict.fromkeys(("key", "value"), ("float32", ["batch", 4, "past", 8])),
        },
        cached_step,
    ),
    "pyramid": Architecture(Segmenter, IMAGE),
    "segformer": Architecture(
        configured(
            "SegformerForSemanticSegmentation",
            "SegformerConfig",
            num_encoder_blocks=2,
            depths=[1, 1],
            sr_ratios=[4, 2],
            hidden_sizes=[8, 16],
            patch_sizes=[7, 3],
            strides=[4, 2],
            num_attention_heads=[1, 2],
            mlp_ratios=[2, 2],
            decoder_hidden_size=8,
        ),
        IMAGE,
        first,
    ),
    "wav2vec2": Architecture(
        transformer(
            "Wav2Vec2Model",
            "Wav2Vec2Config",
            conv_dim=[8, 8],
            conv_stride=[3, 2],
            conv_kernel=[5, 3],
            num_conv_pos_embeddings=4,
            num_conv_pos_embedding_groups=2,
            **ONE_LAYER,
        ),
        {"audio": ("float32", ["batch", "w"])},
        first,
    ),
}

if __name__ == "__main__":
    main("onnx_architectures", ARCHITECTURES, small=False)
