#!/bin/sh
# /// crossver
# title = "Does a SPANK plugin that mounts a job's squashfs drain the node when the image has been deleted?"
# label = "the image is ${IMAGE}, and a failed mount returns ${RESULT}"
# subject = "slurm"
# tags = ["vm", "spank", "drain"]
# vm = true
# include = ["mount-image.c", "make-squashfs.pl"]
# build = "gcc -shared -fPIC -o plugin.so mount-image.c && perl make-squashfs.pl > env.sqfs"
# exclude = [{ IMAGE = "sound", RESULT = "ESPANK_SUCCESS" }]
#
# [params]
# IMAGE = ["sound", "deleted"]
# RESULT = ["-ESPANK_ERROR", "ESPANK_SUCCESS"]
#
# [slurm]
# plugstack = ["required /case/plugin.so ${RESULT}"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { IMAGE = "sound", RESULT = "-ESPANK_ERROR" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "hello from the image\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params = { IMAGE = "deleted", RESULT = "-ESPANK_ERROR" }
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "the job printed nothing\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { IMAGE = "deleted", RESULT = "-ESPANK_ERROR" }
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "the job printed nothing\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { IMAGE = "deleted", RESULT = "ESPANK_SUCCESS" }
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "cat: /mnt/greeting: No such file or directory\n"
# stderr = ""
# ///
printf '#!/bin/sh\n#SBATCH --image=/case/env.sqfs\ncat /mnt/greeting\n' > job.sh
job=$(sbatch --parsable --hold --output=job.out job.sh) || exit
[ "$IMAGE" = sound ] || rm env.sqfs
scontrol release "$job"
cluster settle
grep -s greeting job.out || grep -s hello job.out || echo 'the job printed nothing'
