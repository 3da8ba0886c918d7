#!/bin/sh
# /// crossver
# # This header is TOML. A second # starts a comment.
# title = "Does the plugin refuse a bad job, and spare the node?"
# subject = "slurm"
#
# # Runs once for each version, against that version's headers, and is cached. For your own plugin, write
# # checkout = true and build = "make" in its place.
# build = '''
# cat > plugin.c <<'END'
# #include <stdlib.h>
# #include <slurm/spank.h>
#
# SPANK_PLUGIN(refuse, 1);
#
# int slurm_spank_task_init(spank_t spank, int count, char **arguments)
# {
#     char value[8];
#     if (spank_getenv(spank, "REFUSE", value, sizeof value) != ESPANK_SUCCESS || !atoi(value))
#         return ESPANK_SUCCESS;
#     slurm_error("refuse: this job is refused");
#     return -1;
# }
# END
# gcc -shared -fPIC -o plugin.so plugin.c
# '''
#
# # Each value is a row. The script has it in its environment, and sbatch passes that on.
# [params]
# REFUSE = ["0", "1"]
#
# [slurm]
# plugstack = ["required /case/plugin.so"]
#
# [[expect]]
# params = { REFUSE = "0" }
# drained = false
# jobs = ["COMPLETED"]
#
# [[expect]]
# params = { REFUSE = "1" }
# drained = false
# jobs = ["FAILED"]
# stdout_has = "this job is refused"
# ///

# An error that only fails an srun can drain the node under a batch job, so this submits one.
sbatch --quiet --output=job.out --wrap 'echo the job ran'
cluster settle
grep -o -e 'the job ran' -e 'refuse: .*' job.out
