#!/bin/sh
# /// crossver
# title = "Does sacct still know the fields Reserved and ReqGRES, or only Planned and ReqTRES?"
# link = "https://github.com/birc-aeh/slurm-utils/issues/12"
# subject = "slurm"
# tags = ["sacct", "accounting", "error-text"]
#
# [slurm]
# accounting = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# Reserved is known
# sacct: error: Invalid field requested: \"Planned\"
# sacct: fatal: ReqGRES is deprecated, please use ReqTRES
# ReqTRES is known
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# Reserved is known
# sacct: error: Invalid field requested: \"Planned\"
# sacct: fatal: ReqGRES has been removed, please use ReqTRES
# ReqTRES is known
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# sacct: error: Invalid field requested: \"Reserved\"
# Planned is known
# sacct: fatal: ReqGRES has been removed, please use ReqTRES
# ReqTRES is known
# """
# stderr = ""
# ///
for field in Reserved Planned ReqGRES ReqTRES; do
    sacct --noheader --format "$field" 2>&1 && echo "$field is known"
done
