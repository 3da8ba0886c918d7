/* When a prolog fails, slurmd cancels the job while the launcher releases it: it ends CANCELLED or FAILED by chance.
   This plugin pauses srun as the prolog starts, so that slurmd always comes first. */
#include <slurm/spank.h>
#include <stdlib.h>

SPANK_PLUGIN(pause_srun, 1);

int slurm_spank_job_prolog(spank_t spank, int argc, char **argv) {
    system("/usr/bin/pkill -STOP -x srun");
    return 0;
}
