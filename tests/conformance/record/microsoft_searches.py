"""The smallest subgraphs that ONNX Runtime's searches run: one layer, two heads and a vocabulary of eight."""

import onnx.parser

CONSTANTS = f"""<float[8,8] table = {{{",".join(str(i * 7 % 11) for i in range(64))}}}, int64[4] heads = {{0,0,2,4}},
    int64[5] pairs = {{0,0,2,2,2}}, int64[2] spread = {{1,3}}>"""
SELF, CROSS = "float[batch,2,past,4]", "float[batch,2,source,4]"
LOGITS = "float[batch,length,8] logits"


def graph(inputs, outputs, body):
    return onnx.parser.parse_graph(f"g ({inputs}) => ({outputs}) {CONSTANTS} {{ {body} }}")


def both(kind, prefix, part):
    return f"{kind} {prefix}_key_{part}_0, {kind} {prefix}_value_{part}_0"


def split(source, part):
    return f"""{part}_rows = Reshape({source}, heads) present_key_{part}_0 = Transpose<perm=[0,2,1,3]>({part}_rows)
        present_value_{part}_0 = Neg(present_key_{part}_0)"""


def gpt(first="input_ids", joined="past_0, new"):
    return graph(
        f"""int32[batch,length] {first}, int32[batch,length] position_ids, int32[batch,total] attention_mask,
        float[2,batch,2,past,2] past_0""",
        f"{LOGITS}, float[2,batch,2,total,2] present_0",
        f"""logits = Gather(table, {first}) rows = Reshape(logits, pairs) new = Transpose<perm=[2,0,3,1,4]>(rows)
        all = Concat<axis=3>({joined}) mask = Cast<to=1>(attention_mask) masks = Unsqueeze(mask, spread)
        present_0 = Mul(all, masks)""",
    )


def decoder(inputs):
    return graph(
        f"int32[batch,1] input_ids, {inputs} {both(SELF, 'past', 'self')}, {both(CROSS, 'past', 'cross')}",
        f"{LOGITS}, {both('float[batch,2,total,4]', 'present', 'self')}",
        """logits = Gather(table, input_ids) rows = Reshape(logits, heads) new = Transpose<perm=[0,2,1,3]>(rows)
        present_key_self_0 = Concat<axis=2>(past_key_self_0, new)
        present_value_self_0 = Concat<axis=2>(past_value_self_0, new)""",
    )


def decoding_encoder(inputs, encoded):
    return graph(
        f"{inputs}, int32[batch,length] decoder_input_ids",
        f"""{LOGITS}, float[batch,source,8] encoder_hidden_states, {both(SELF, "present", "self")},
        {both(CROSS, "present", "cross")}""",
        f"""encoder_hidden_states = {encoded} logits = Gather(table, decoder_input_ids) {split("logits", "self")}
        {split("encoder_hidden_states", "cross")}""",
    )


TEXT = "int32[batch,source] encoder_input_ids, int32[batch,source] encoder_attention_mask"
MASK = "int32[batch,source] encoder_attention_mask,"
SUBGRAPHS = {
    "gpt": gpt(),
    "gpt_misnamed": gpt(first="tokens"),
    "gpt_doubling": gpt(joined="past_0, past_0, new"),
    "t5_encoder": graph(
        TEXT, both(CROSS, "present", "cross"), f"states = Gather(table, encoder_input_ids) {split('states', 'cross')}"
    ),
    "t5_decoding_encoder": decoding_encoder(TEXT, "Gather(table, encoder_input_ids)"),
    "t5_decoder": decoder(MASK),
    "t5_decoder_with_states": decoder(f"{MASK} float[batch,source,8] encoder_hidden_states,"),
    "whisper_encoder": decoding_encoder(
        "float[batch,8,source] encoder_input_ids", "Transpose<perm=[0,2,1]>(encoder_input_ids)"
    ),
    "whisper_decoder": decoder(""),
}
