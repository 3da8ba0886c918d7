#!/bin/bash
# This is the script of the cell that tries a newly compiled Slurm.

# No real machine has this shape.
shape=$(HWLOC_SYNTHETIC='package:3 core:5 pu:1' slurmd -C)
if [[ $shape != *' CPUs=15 '* ]]; then
    echo "It sees this machine's CPUs and not the cell's, so it would drain nodes that are sound." >&2
    echo 'It needs hwloc: add its development package to the source, and do not configure --without-hwloc.' >&2
    exit 1
fi
[[ $(srun echo ran) == ran ]] || { echo 'It cannot run a job.' >&2 && exit 1; }
if [[ $(srun -N2 echo ran) != ran?ran ]]; then
    echo "It cannot run a step on two of a cell's nodes. For that it needs --enable-multiple-slurmd." >&2
    exit 1
fi
