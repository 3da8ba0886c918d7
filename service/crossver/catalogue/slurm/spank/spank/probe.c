/* A SPANK plugin with one callback. In CONTEXT, HOOK leaves proof that it ran, and returns RESULT. */
#include <fcntl.h>
#include <slurm/slurm_errno.h>
#include <slurm/spank.h>
#include <unistd.h>

SPANK_PLUGIN(probe, 1);

#ifdef MODE
int slurm_spank_init_failure_mode = MODE;
#endif

#ifdef LOAD_IN_SLURMD
/* Slurm 20.11 loads a plugin into slurmd only if it has this callback. */
int slurm_spank_slurmd_exit(spank_t spank, int argc, char **argv) {
    return 0;
}
#endif

int HOOK(spank_t spank, int argc, char **argv) {
    if (spank_context() != CONTEXT)
        return 0;
    int proof = open("/case/callback-ran", O_WRONLY | O_APPEND);
    write(proof, "yes\n", 4);
    close(proof);
    /* The proof where slurmd does not start, and so no script reads the file. */
    slurm_error("callback ran");
    return RESULT;
}
