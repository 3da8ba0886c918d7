/* A SPANK plugin that leaves proof in each task's environment that it was loaded on the node. */
#include <slurm/spank.h>

SPANK_PLUGIN(greeting, 1);

int slurm_spank_task_init(spank_t spank, int argc, char **argv) {
    return spank_setenv(spank, "GREETING", "with the plugin", 1);
}
