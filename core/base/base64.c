/* base/base64.c: RFC 4648 decoding. */
#include "base/base64.h"

static int digit_value(char digit)
{
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    return digit == '+' || digit == '-' ? 62 : digit == '/' || digit == '_' ? 63 : -1;
}

const char *base64_decode(struct context *ctx, const char *text, size_t size, size_t *decoded_size)
{
    char *bytes = scratch(ctx, size / 4 * 3 + 3);
    size_t count = 0;
    unsigned pending = 0, bits = 0;
    bool padded = false;
    for (size_t at = 0; at < size; at++) {
        int value = digit_value(text[at]);
        if (value >= 0 && !padded) {
            pending = pending << 6 | (unsigned)value;
            bits += 6;
            if (bits >= 8) {
                bits -= 8;
                bytes[count++] = (char)(pending >> bits);
            }
        } else if (text[at] == '=') {
            padded = true;
        } else if (!text[at] || !strchr(" \t\r\n", text[at])) {
            fail_at_column(ctx, at + 1, "this is not base64");
        }
    }
    if (bits == 6)
        fail_at_column(ctx, size, "the base64 text is cut short");
    *decoded_size = count;
    return bytes;
}
