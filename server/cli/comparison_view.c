/* server/cli/comparison_view.c: a break as a heading and a few labelled lines. */
#include "server/cli/comparison_view.h"

#include "server/cli/output.h"

static void print_break(struct context *ctx, const json_t *found, bool certain, struct break_labels labels)
{
    const char *const rows[][2] = {
        {"old", labels.old}, {"new", labels.new}, {"example", labels.example}, {"fix", "fix"}};
    print_text(ctx, certain ? STYLE_NO : STYLE_UNKNOWN, "%s%s",
               certain ? "" : "cannot tell: ", string_in(found, "rule"));
    print_line(ctx, STYLE_DIM, "%s%s", *string_in(found, "path") ? "  " : "", string_in(found, "path"));
    print_line(ctx, STYLE_PLAIN, "  %s", string_in(found, "reason"));
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (string_in(found, rows[i][0])) {
            print_text(ctx, STYLE_DIM, "  %-8s ", rows[i][1]);
            print_line(ctx, STYLE_PLAIN, "%s", string_in(found, rows[i][0]));
        }
    }
    print_line(ctx, STYLE_PLAIN, "%s", "");
}

void print_breaks(struct context *ctx, const json_t *answer, struct break_labels labels)
{
    size_t index;
    const json_t *found;
    json_array_foreach (json_object_get(answer, "breaks"), index, found)
        print_break(ctx, found, true, labels);
    json_array_foreach (json_object_get(answer, "unchecked"), index, found)
        print_break(ctx, found, false, labels);
}
