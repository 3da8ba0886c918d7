/* A plugin for shadow's subid lookups, with the interface of SSSD's. It grants everyone the same two ranges. */
#include <stdbool.h>
#include <stdlib.h>

struct range {
    unsigned long start, count;
};

static struct range granted(int kind) {
    return (struct range){kind == 1 ? 2147483648 : 2147549184, 65536};
}

int shadow_subid_list_owner_ranges(const char *owner, int kind, struct range **ranges, int *count) {
    *ranges = malloc(sizeof **ranges);
    **ranges = granted(kind);
    *count = 1;
    return 0;
}

int shadow_subid_has_range(const char *owner, unsigned long start, unsigned long count, int kind, bool *result) {
    *result = start == granted(kind).start && count <= granted(kind).count;
    return 0;
}

int shadow_subid_find_subid_owners(unsigned long id, int kind, void **owners, int *count) {
    *count = 0;
    return 0;
}
