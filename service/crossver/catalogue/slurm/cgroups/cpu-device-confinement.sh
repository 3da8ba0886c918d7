#!/bin/sh
# /// crossver
# title = "Can a job reach a CPU or a GPU that it was not given, and how is its GPU numbered?"
# subject = "slurm"
# tags = ["vm", "cgroups", "gpus", "sbatch", "environment"]
#
# [slurm]
# cgroups = true
# gpus = 2
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = '''
# first job: 1 CPU after asking for 2, CUDA_VISIBLE_DEVICES=0, opens /dev/gpu0
# second job: 1 CPU after asking for 2, CUDA_VISIBLE_DEVICES=0, opens /dev/gpu1
# '''
# stderr = ""
# ///
cat > job <<'END'
#!/bin/sh
for device in /dev/gpu0 /dev/gpu1; do
    if true 2>/dev/null <"$device"; then opens="$opens $device"; fi
done
echo "$1 job: $(taskset -c 0,1 nproc) CPU after asking for 2, CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES, opens$opens"
# The first job holds its CPU and its GPU until the second has had the others.
until [ -s second.out ]; do sleep 1; done
END
sbatch --quiet --gres=gpu:1 --output=first.out job first
until [ -s first.out ]; do sleep 1; done
sbatch --quiet --gres=gpu:1 --output=second.out job second
until [ -s second.out ]; do sleep 1; done
cat first.out second.out
