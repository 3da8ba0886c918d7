#!/bin/sh
# /// crossver
# title = "Does the scratch plugin serve a good job, refuse a bad one, and spare the node?"
# include = ["scratch"]
# build = "make -C scratch"
#
# [slurm]
# plugstack = ["required /case/scratch/scratch.so"]
#
# [[expect]]
# drained = false
# jobs = ["COMPLETED", "FAILED"]
# stdout = "TMPDIR=/case/present\nscratch: /case/missing is not a folder on this node\n"
# ///
mkdir present
sbatch --quiet --scratch=/case/present --output=good.out --wrap 'env | grep ^TMPDIR='
sbatch --quiet --scratch=/case/missing --output=bad.out --wrap true
cluster settle
cat good.out
grep -o 'scratch: .*' bad.out
