#ifndef PISA_LAUNCH_1
#define PISA_LAUNCH_1

/* Each kernel NAME has these functions. All but the last return PISA_OK or an error, and any number
 * of threads may call them at once.
 *
 *   NAME_run(range, ...)
 *       Runs the range on this thread, with one typed argument for each parameter.
 *   NAME_launch(range, arguments)
 *       The same, with the arguments in memory, laid out as NAME_arguments.
 *   NAME_launch_slice(range, arguments, first, count)
 *       Runs up to `count` work-groups from number `first` on, counting with x fastest.
 *   NAME_workspace_size(range, arguments, &size)
 *       Gives the size of the workspace that such a launch needs, which may be 0.
 *   NAME_supported()
 *       Returns 1 if this processor has every feature that the kernel was compiled for. */

/* Start from all zeros. */
typedef struct pisa_range {
@FIELDS@
} pisa_range;
@ASSERTIONS@
PISA_ASSERT(sizeof(pisa_range) == @RANGE_BYTES@);

enum pisa_status {
    PISA_OK = 0@CODES@
};

PISA_INLINE const char *pisa_status_message(int pisa_code) {
    switch (pisa_code) {
    case PISA_OK: return "success";
@MESSAGES@
    default: return "unknown error";
    }
}

/* The number of work-groups in a range, to be divided among slices. */
PISA_INLINE uint64_t pisa_group_count(const pisa_range *pisa_where) {
    uint64_t pisa_total = 1;
    for (uint32_t pisa_axis = 0; pisa_axis < pisa_where->work_dim && pisa_axis < 3; pisa_axis++) {
        uint64_t pisa_items = pisa_where->global_size[pisa_axis], pisa_step = pisa_where->local_size[pisa_axis];
        /* An invalid range counts as having work-groups, so that some slice reports it. */
        uint64_t pisa_groups = pisa_step ? pisa_items / pisa_step + (pisa_items % pisa_step != 0) : 1;
        if (__builtin_mul_overflow(pisa_total, pisa_groups, &pisa_total)) pisa_total = UINT64_MAX;
    }
    return pisa_total;
}

#endif
