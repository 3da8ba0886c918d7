"""The sizes and names that a cluster may have, whether a header asks for it or it is fitted."""

import re

MAX_NODES = 16
MAX_CPUS = 512
MAX_MEGABYTES = 64 << 20
MAX_GPUS = 16
MAX_NAMES = 32
"""The most users, accounts or QOS that a header may list."""
MAX_VERSIONS = 4
"""The most versions that one cluster may have besides its target."""

NODE_NAME = re.compile(r"(?!(?i:ctl|localhost|all|default)$)[A-Za-z](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?")
USER_NAME = re.compile(r"(?!(?:root|tester)$)[a-z_][a-z0-9_-]{0,31}")
ACCOUNTING_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")
GPU_TYPE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")
