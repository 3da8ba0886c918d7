from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossver.domain.reproducers.fitting.scanning import MAX_CHARACTERS, MAX_REQUESTS
from crossver.domain.reproducers.model import Script
from tests.domain.reproducers.headers import read, refusal, script

GPU = 'conf_lines = ["PartitionName=gpu Nodes=ALL State=UP"]'
OVERRIDES = 'conf = { SlurmdParameters = "config_overrides" }'


def fitted(body):
    """The fitted keys on one line, once it is known that the printed header gives the same revision."""
    reproducer = read(body, "slurm")
    if not reproducer.fitting:
        assert reproducer.script == Script(reproducer.script.body, "slurm")
        return ""
    pinned = read(reproducer.fitting.header + body, "slurm")
    assert (pinned.script.revision, pinned.fitting) == (reproducer.script.revision, None)
    return "; ".join(line for line in reproducer.fitting.toml.splitlines() if line != "[slurm]")


def test_an_ordinary_batch_script_gets_what_it_asks_for():
    reproducer = read("#!/bin/bash\n#SBATCH --nodes=2 --mem=1G\n#SBATCH --partition=compute\nsrun hostname")
    cluster = reproducer.script.slurm
    assert (cluster.nodes, cluster.memory) == (2, 1024)
    assert cluster.conf_lines == ("PartitionName=compute Nodes=ALL State=UP",)
    assert reproducer.fitting.summary == "fitted to the script: 2 nodes, 1G of memory per node, partition compute"


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        *((each, "nodes = 3") for each in ("-N3", "-N 3", "--nodes 3", "--nodes=3-8", "-lvN3", "-N1 -N3", "-wn3")),
        *((each, GPU) for each in ("-pgpu", "--part=gpu", "--partit gpu", "-p all,gpu", "-J x -t 5 -W 1 -p gpu")),
        ("-n8", "cpus = 8"),
        ("-n8 -O", ""),
        ("-N2 -n7 -c2", "nodes = 2; cpus = 8"),
        ("-n8 --tasks-per-node=3", "nodes = 3; cpus = 3"),
        ("-n1024", "nodes = 2; cpus = 512"),
        ("--mincpus=6", "cpus = 6"),
        ("--mem=2gb", 'memory = "2G"'),
        ("-n4 --mem-per-cpu=500", 'cpus = 4; memory = "2000M"'),
        ("-G2 --mem-per-gpu=1G --cpus-per-gpu=3", 'cpus = 6; memory = "2G"; gpus = 2'),
        ("--gres=gpu", "gpus = 1"),
        ("--gres=gpu:a100", 'gpus = "a100:1"'),
        ("--gres gpu:1080:2", 'gpus = "1080:2"'),
        ("-N2 --gpus=a100:3", 'nodes = 2; gpus = "a100:2"'),
        ("--gpus=4 --gpus-per-node=a100:2", 'nodes = 2; gpus = "a100:2"'),
        ("-n2 --gpus-per-task=2", "gpus = 4"),
        ("--tres-per-task=cpu=3,gres/gpu=2", "cpus = 3; gpus = 2"),
        ("--gres=gpu:1,disk:2k", 'gpus = 1; node_options = "Gres=disk:2048"; conf = { GresTypes = "disk" }'),
        ("-C 'a&[b*2|c]'", 'nodes = 2; node_options = "Features=a,b,c"'),
        ("-L matlab:2,abaqus", 'conf = { Licenses = "matlab:2,abaqus:1" }'),
        ("-A Physics -q long", 'accounting = true; accounts = ["physics"]; qos = ["long"]'),
        ("-A test -q normal", "accounting = true"),
        ("-w 'gpu[09-10],n1'", 'nodes = 3; names = ["gpu09", "gpu10"]'),
        ("-x broken", 'nodes = 2; names = ["broken"]'),
        ("--tmp=1G", f'node_options = "TmpDisk=1024"; {OVERRIDES}'),
        ("-B 2:2", f'cpus = 4; node_options = "Sockets=2 CoresPerSocket=2 ThreadsPerCore=1"; {OVERRIDES}'),
        (
            "--sockets-per-node=2 -c3",
            f'cpus = 6; node_options = "Sockets=2 CoresPerSocket=3 ThreadsPerCore=1"; {OVERRIDES}',
        ),
        ("--cpu_bind=cores", 'conf = { TaskPlugin = "task/affinity" }'),
        ("--pty", "terminal = true"),
        ("-n1 true : -n4", "nodes = 2; cpus = 4"),
    ],
)
def test_an_option_is_fitted_however_it_is_spelt(options, keys):
    assert fitted(f"srun {options} true") == keys


@pytest.mark.parametrize(
    "body",
    [
        *("srun -N1 -n2 -p all hostname", "srun head -n 30 -c 9", "srun -- ls -N3", "sbatch job.sh -N3"),
        *("srun -J -N3 true", "srun --comment -N3 true", "echo srun -N3", "sinfo -p gpu", "scontrol show node"),
        *("srun -N4-2 true", "srun -Nx --mem=1.5G --gres=gpu:-1 true", "srun --node=3 --cpus=9 true"),
        *("srun --mem=0 --gres=gpu:0 true", "srun --gres=none true", "srun -w ./hosts true", "srun -N"),
        *("ls\n#SBATCH -N3\nls", " #SBATCH -N3\nls", "##SBATCH -N3\nls", "#SBATCH -J x # -N3\nls"),
        *("script -qc 'srun --pty true'", "scontrol update jobid=1 partition=all", "SBATCH_PARTITION=gpu srun true"),
        "#SBATCH -N1\nsrun -c $SLURM_CPUS_PER_TASK true",
    ],
)
def test_a_script_that_needs_nothing_keeps_the_plain_cluster(body):
    assert read(body, "slurm").fitting is None


def test_a_variable_fits_nothing_and_the_answer_says_so():
    reproducer = read('srun -N3 -N "$N" -p x$P --gres=gpu:`nproc` -J $NAME true')
    assert reproducer.script == Script(reproducer.script.body, "slurm")
    assert reproducer.fitting.summary == "could not fit: a variable in --nodes, --partition, --gres"


@pytest.mark.parametrize(
    "body",
    [
        *("sbatch --wrap 'srun -p gpu true'", "bash -e -c 'srun -p gpu true'", "script -qec 'srun -p gpu x' /dev/null"),
        *("id=$(timeout 5 sbatch -p gpu job)", "salloc srun -p gpu true", "sudo -u bob srun -p gpu true"),
        *("sbatch <<E\n#!/bin/sh\n#SBATCH -p gpu\nE", "cat <<-'E' | sbatch\n\t#!/bin/sh\n\t#SBATCH -p gpu\n\tE"),
        *("cat >job <<E\n#!/bin/sh\nsrun -p gpu true\nE\nsbatch $job", "tee job <<E\n#SBATCH -p 'gpu'\nE\nsbatch <job"),
        *(
            'printf "#!/bin/sh\\n#SBATCH -p gpu\\n" | sbatch',
            "echo '#!/bin/sh' >j; echo '#SBATCH -p gpu' >>j; sbatch j",
        ),
        *("SBATCH_PARTITION=gpu sbatch job", "export SLURM_PARTITION=gpu; srun x", "env SALLOC_PARTITION=gpu salloc"),
        "export SBATCH_PARTITION=other; cat >job <<E\n#SBATCH -p third\nE\nsbatch -p gpu ./job",
    ],
)
def test_a_request_is_found_wherever_it_is_written(body):
    assert fitted(body) == GPU


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        ("cat >job <<E\n#SBATCH -n3\nE\nsbatch -c2 job", "cpus = 6"),
        ("#SBATCH -N2 --ntasks-per-node=2 --exclusive\nsrun -c4 true", "nodes = 2; cpus = 8"),
        ("#SBATCH -N2\n#SBATCH hetjob\n#SBATCH -c4\ntrue", "nodes = 3; cpus = 4"),
        ("sbatch --mem=1G job; srun true", 'memory = "2G"'),
        ("srun -G a:1 x; srun -G b:1 x; srun -G3 x", 'gpus = "a:2,b:1"'),
        *((program, "accounting = true") for program in ("sacct", "sreport", "sstat", "sacctmgr show qos")),
        ("sprio", 'conf = { PriorityType = "priority/multifactor" }'),
        ("sshare", 'accounting = true; conf = { PriorityType = "priority/multifactor" }'),
        ("sacctmgr -i add account lab; srun -A lab true", 'user = "root"; accounting = true'),
        ("scontrol create PartitionName=gpu; srun -p gpu true", 'user = "root"'),
        ("scontrol update NodeName=gpu1 State=DRAIN Reason=x", 'user = "root"; nodes = 1; names = ["gpu1"]'),
        ("cluster as alice scontrol reconfigure", 'users = ["alice"]'),
        ("cluster as alice srun -N2 true", 'nodes = 2; users = ["alice"]'),
    ],
)
def test_the_commands_of_a_script_are_fitted_together(body, keys):
    assert fitted(body) == keys


@pytest.mark.parametrize(
    ("options", "keys", "unmet"),
    [
        ("-N100", "nodes = 16", "100 nodes (the most is 16)"),
        ("-c 600", "cpus = 512", "600 CPUs on a node (the most is 512)"),
        ("--gres=gpu:20", "gpus = 16", "20 GPUs on a node (the most is 16)"),
        ("-n8 --cpu-bind=cores", "cpus = 8", "binding to 8 CPUs, which the host may lack"),
        ("--reservation=course", "", "the reservation course"),
        ("-w a.example.org", "", "the node a.example.org"),
    ],
)
def test_what_no_cluster_can_have_is_fitted_as_far_as_possible_and_named(options, keys, unmet):
    body = f"srun {options} true"
    assert (fitted(body), read(body).fitting.unmet) == (keys, (unmet,))


def test_a_header_gives_the_plain_cluster_unless_it_asks_to_be_fitted():
    assert [read(script(toml, "srun -N2 x")).script.slurm.nodes for toml in ("", "fit = false", "fit = true")] == [
        1,
        1,
        2,
    ]
    assert read("srun -N2 x", "coreutils").fitting is None
    assert '"fit" needs a cluster, but the subject is coreutils' in refusal(script("fit = true", "ls"))


def test_what_the_header_sets_itself_wins():
    own = """user = "tester"
        [slurm]
        nodes = 2
        accounting = false
        node_options = "RealMemory=9 Feature=own"
        conf = { taskplugin = "task/none", MaxJobCount = 9 }
        conf_lines = "PartitionName=short MaxTime=1"
    """
    body = "srun -N3 -c4 --mem=1G -C x -A lab -p short,gpu --cpu-bind=cores x; scontrol reconfigure"
    plain, reproducer = read(script(own, body)).script, read(script(f"fit = true\n{own}", body))
    lines = (*plain.slurm.conf_lines, "PartitionName=gpu Nodes=ALL State=UP")
    assert reproducer.script == replace(plain, slurm=replace(plain.slurm, cpus=4, conf_lines=lines))
    assert reproducer.fitting.summary == "fitted to the script: 4 CPUs per node, partition gpu"
    assert read(reproducer.fitting.header + "#!/bin/sh\n" + body).script == reproducer.script


OPTIONS = "-N -n -c -p -A -q -w -x -C -L -G -B --mem= --mem-per-cpu= --gres= --tmp= --ntasks-per-socket="
PIECES = [*':,-[]*&|$.="\\é\x1b\n', "0", "1", "17", "999999999", "T", "gpu", "gpu:", "n1", "a", "ctl", "all", "${A}"]
values = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
calls = st.lists(st.tuples(st.sampled_from(OPTIONS.split()), values), max_size=5).map(
    lambda options: " ".join(["srun", *(f"{name}'{value}'" for name, value in options), "true"])
)


@settings(max_examples=100, deadline=None)
@given(st.lists(calls, min_size=1, max_size=3).map("\n".join))
def test_any_options_give_a_valid_header(body):
    fitted(body)


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("start", "piece"),
    [
        ("", "srun -p p{0} -w h{0}[1-999999999] -C f{0} -A a{0} -G t{0}:9 --gres=r{0} -L l{0} x\n"),
        ("srun -w a", "[1-9]"),
        ("srun", " srun"),
        ("srun", " -n1 x :"),
        ("cat >j <<E\nsbatch j; sbatch j\nE\n", "sbatch j\n"),
        ("", "echo '#SBATCH -N{0}' >>j\n"),
    ],
)
def test_a_huge_script_is_read_only_in_part_and_says_so(start, piece):
    body = start + "".join(map(piece.format, range(2 * MAX_CHARACTERS // len(piece))))
    fitting = read(body, "slurm").fitting
    assert "the rest of a script this long" in fitting.summary
    assert len(fitting.header) < 10_000


def test_the_last_request_within_the_limit_is_fitted():
    assert fitted("srun true\n" * (MAX_REQUESTS - 1) + "srun -N2 true") == "nodes = 2"


def test_fitting_takes_neither_memory_nor_a_plugin_from_a_cluster_with_cgroups():
    def cluster(options):
        header = "# /// crossver\n# fit = true\n# [slurm]\n# cgroups = true\n# ///\n"
        return read(f"{header}srun {options} true", "slurm").script.slurm

    small = cluster("--mem=40M --cpu-bind=cores")
    assert (small.memory, small.conf, cluster("--mem=1G").memory) == (None, {}, 1024)
