#!/bin/sh
# /// crossver
# title = "How do sinfo and scontrol spell the state of a drained node?"
# subject = "slurm"
# tags = ["sinfo", "scontrol", "drain", "parsed-output"]
# user = "root"
#
# [slurm]
# nodes = 2
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = true
# nodes = { n1 = "idle", n2 = "drained" }
# jobs = []
# stdout = """
# PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST
# all*         up   infinite      1  drain n2
# all*         up   infinite      1   idle n1
# REASON               USER      TIMESTAMP           NODELIST
# disk is being replac root      <time> n2
# n1|idle|idle|0/2/0/2|none
# n2|drain|drained|0/0/2/2|disk is being replaced this week
# State=IDLE+DRAIN
# Reason=disk is being replaced this week [root@<time>]
# """
# stderr = ""
# ///
scontrol update NodeName=n2 State=DRAIN Reason='disk is being replaced this week' || exit
sinfo
sinfo --list-reasons
sinfo -h -N -o '%N|%t|%T|%C|%E'
scontrol show node n2 | grep -oE '\b(State=[^ ]+|Reason=.*)'
