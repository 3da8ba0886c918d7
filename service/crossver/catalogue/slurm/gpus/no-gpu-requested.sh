#!/bin/sh
# /// crossver
# title = "What is CUDA_VISIBLE_DEVICES in a job that asked for no GPU?"
# link = "https://github.com/ray-project/ray/issues/6978"
# subject = "slurm"
# tags = ["sbatch", "srun", "gpus", "environment"]
#
# [slurm]
# gpus = 2
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = """
# in the script: unset
# in a step: unset
# submitted with CUDA_VISIBLE_DEVICES=1:
# in the script: 1
# in a step: 1
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = """
# in the script: unset
# in a step: unset
# submitted with CUDA_VISIBLE_DEVICES=1:
# in the script: unset
# in a step: unset
# """
# stderr = ""
# ///
cat >job <<'END'
#!/bin/sh
echo "in the script: ${CUDA_VISIBLE_DEVICES-unset}"
echo "in a step: $(srun printenv CUDA_VISIBLE_DEVICES 2>/dev/null || echo unset)"
END
sbatch --quiet -o clean job
CUDA_VISIBLE_DEVICES=1 sbatch --quiet -o inherited job
cluster settle
cat clean
echo "submitted with CUDA_VISIBLE_DEVICES=1:"
cat inherited
