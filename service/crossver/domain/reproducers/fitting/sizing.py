"""Works out how many nodes a job needs, and what each of them must have."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

from crossver.domain.reproducers.cluster_limits import MAX_CPUS, MAX_GPUS
from crossver.domain.reproducers.fitting.options import Options, value_of
from crossver.domain.reproducers.fitting.values import count_of, features_in, hosts_in, node_range, resources_in
from crossver.domain.reproducers.memory_sizes import parse_megabytes


@dataclass(frozen=True, slots=True)
class Size:
    """The needs of one component of a job. All but `nodes` are for each node."""

    nodes: int
    cpus: int
    megabytes: int
    gpus: Mapping[str, int]
    """The count of each type, where "" is any type."""
    resources: Mapping[tuple[str, str], int]
    """The count for each name and type of the generic resources other than GPUs."""
    sockets: int
    threads: int
    disk_megabytes: int


def size_of(options: Options, most_nodes: int) -> Size:
    """Uses as few nodes as the options allow, since a node costs a daemon, and its CPUs cost nothing."""
    job = _Job(options)
    nodes = job.nodes(most_nodes)
    gpus = job.gpus(nodes)
    gpu_count = sum(gpus.values())
    tasks = job.count("ntasks-per-node") or _share(job.tasks, nodes) or job.count("ntasks-per-gpu") * gpu_count
    # Without a number of tasks, Slurm starts one for each socket, core or thread that the job asks for.
    tasks = tasks or prod(job.layout(1))
    sockets, cores, threads = job.layout(tasks)
    for_tasks = job.cpus_per_task * (1 if "overcommit" in options else tasks)
    cpus = max(for_tasks, job.count("cpus-per-gpu") * gpu_count, job.count("mincpus"), sockets * cores * threads)
    megabytes = max(job.size("mem"), job.size("mem-per-cpu") * cpus, job.size("mem-per-gpu") * gpu_count)
    resources = {key: count for key, count in job.resources("gres").items() if key[0].lower() != "gpu"}
    return Size(nodes, cpus, megabytes, gpus, resources, sockets, threads, job.size("tmp"))


class _Job:
    def __init__(self, options: Options) -> None:
        self._options = options
        per_task = self.resources("tres-per-task")
        self.cpus_per_task = self.count("cpus-per-task") or per_task.get(("cpu", ""), 1)
        self._gpus_per_task = self._gpus_in("gpus-per-task") or _gpus_among(per_task)
        self._gpus_per_node = self._gpus_in("gpus-per-node") or _gpus_among(self.resources("gres"))
        self._gpus = self._gpus_in("gpus")
        self.tasks = self.count("ntasks")
        if not self.tasks and self._gpus_per_task:
            self.tasks = sum(self._gpus.values()) // sum(self._gpus_per_task.values())

    def count(self, name: str) -> int:
        return count_of(value_of(self._options, name))

    def size(self, name: str) -> int:
        return parse_megabytes(value_of(self._options, name)) or 0

    def resources(self, name: str) -> dict[tuple[str, str], int]:
        return resources_in(value_of(self._options, name))

    def nodes(self, most_nodes: int) -> int:
        least, most = node_range(value_of(self._options, "nodes"))
        gpus = max(sum(self._gpus.values()), sum(self._gpus_per_task.values()) * self.tasks)
        cpus = 0 if "overcommit" in self._options else self.tasks * self.cpus_per_task
        implied = max(
            len(hosts_in(value_of(self._options, "nodelist"))),
            sum(features_in(value_of(self._options, "constraint")).values()),
            _share(self.tasks, self.count("ntasks-per-node")),
            _share(gpus, sum(self._gpus_per_node.values())),
            min(most_nodes, self.tasks or most_nodes, max(_share(cpus, MAX_CPUS), _share(gpus, MAX_GPUS))),
        )
        return max(1, least, min(implied, most or implied))

    def gpus(self, nodes: int) -> dict[str, int]:
        tasks = self.count("ntasks-per-node") or _share(self.tasks, nodes) or 1
        gpus = defaultdict(int, self._gpus_per_node)
        for kind, count in (
            *((kind, _share(count, nodes)) for kind, count in self._gpus.items()),
            *((kind, count * tasks) for kind, count in self._gpus_per_task.items()),
            *((kind, count * self.layout(tasks)[0]) for kind, count in self._gpus_in("gpus-per-socket").items()),
            ("", _share(tasks, self.count("ntasks-per-gpu"))),
        ):
            if count > (gpus[kind] if kind else sum(gpus.values())):
                gpus[kind] += count - (gpus[kind] if kind else sum(gpus.values()))
        return {kind: count for kind, count in gpus.items() if count}

    def layout(self, tasks: int) -> tuple[int, int, int]:
        """Returns the sockets of a node, the cores of a socket and the threads of a core."""
        sockets, cores, threads, *_ = *map(count_of, value_of(self._options, "extra-node-info").split(":")), 0, 0
        return (
            max(1, sockets, self.count("sockets-per-node"), _share(tasks, self.count("ntasks-per-socket"))),
            max(1, cores, self.count("cores-per-socket")),
            max(1, threads, self.count("threads-per-core")),
        )

    def _gpus_in(self, name: str) -> dict[str, int]:
        items = value_of(self._options, name).split(",")
        return _gpus_among(resources_in(",".join(f"gpu:{item}" for item in items)))


def _gpus_among(resources: Mapping[tuple[str, str], int]) -> dict[str, int]:
    return {kind: count for (name, kind), count in resources.items() if name == "gpu"}


def _share(total: int, parts: int) -> int:
    """Divides and rounds up. With no parts, it returns 0."""
    return -(-total // parts) if parts else 0
