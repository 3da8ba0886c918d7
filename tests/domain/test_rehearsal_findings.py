"""How the daemons' words are traced to a site's settings. The words are those that real daemons printed."""

import pytest

from crossver.app.rehearsals.generating import SiteFiles, request_of
from crossver.domain.rehearsals.findings import judgement_of
from crossver.domain.rehearsals.steps import upgrade_of
from crossver.domain.reproducers.model import Include
from crossver.domain.sites import site_of
from crossver.domain.targets.selectors import parse_selector

CONF = """\
ClusterName=lab
SlurmctldHost=head
ControlMachine=head
corespecplugin = core_spec/none
SchedulerParameters=max_job_bf=3
ProctrackType=proctrack/cgroup
PluginDir=/opt/slurm
AuthType=auth/munge
NodeName=n1
PartitionName=a Nodes=n1 Default=YES Colour=red
PartitionName=b Nodes=n1 Colour=red
PrologFlags=Contain
NodeName=a1 CPUs=8 Sockets=2
NodeName=b[1-4] CPUs=10 Sockets=2
PartitionName=c Nodes=a1 MaxMemPerCPU=10
PartitionName=d Nodes=a1 MaxMemPerCPU=20 MaxMemPerNode=30
KillWait=30
KillWait=40
JobContainerType=job_container/tmpfs
AcctGatherEnergyType=acct_gather_energy/ipmi
"""
TIMERS = "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1"


@pytest.fixture(scope="module")
def lab():
    files = SiteFiles([Include("slurm.conf", CONF.encode())], [])
    request = request_of(files, parse_selector("slurm@22.05"), parse_selector("slurm@24.11"))
    return site_of(request.reproducers[0].script)


def test_with_vm_every_cell_of_the_site_has_cgroups_and_the_control_needs_no_virtual_machine():
    files = SiteFiles([Include("slurm.conf", CONF.encode())], [Include("job.sh", b"srun true\n")], vm=True)
    request = request_of(files, parse_selector("slurm@22.05"), parse_selector("slurm@24.11"))
    assert [each.id for each in request.reproducers if not each.script.slurm.cgroups] == [request.rehearsal.control]
    assert b"ProctrackType=proctrack/cgroup" in site_of(request.reproducers[0].script).files["slurm.conf"]


def judged(site, head, *words, lacking=()):
    found = judgement_of(site, "\n".join([head, *(f"| {line}" for line in words), "done"]), lacking)
    return [(each.severity, each.setting, each.lines) for each in found.findings], [what for what, _ in found.unjudged]


@pytest.mark.parametrize(
    ("words", "finding"),
    [
        ('error: The option "CoreSpecPlugin" is defunct', ("ignored", "corespecplugin=core_spec/none", (4,))),
        ("error: Ignoring ControlMachine since SlurmctldHost is set.", ("ignored", "ControlMachine=head", (3,))),
        ("error: NodeNames=b[1-4] CPUs=10 match no Sockets. Resetting CPUs.", ("warning", "CPUs=10", (14,))),
        (
            "error: MaxMemPerCPU ignored, since it's mutually exclusive with MaxMemPerNode",
            ("ignored", "MaxMemPerCPU=20", (16,)),
        ),
        ("error: KillWait 1 specified more than once, latest value used", ("warning", "KillWait", (17, 18))),
        (
            "warning: JobContainerType has been replaced with NamespaceType and will be removed in a future release",
            ("warning", "JobContainerType=job_container/tmpfs", (19,)),
        ),
    ],
)
def test_a_remark_goes_to_the_setting_that_it_is_about(lab, words, finding):
    assert judged(lab, "started written slurmctld", words) == ([finding], [])


def test_a_fatal_setting_has_every_line_that_holds_it(lab):
    found = judged(lab, "fatal written slurmctld slurm.conf\tColour=red", "error: unrecognized key: Colour")
    assert found == ([("fatal", "Colour=red", (10, 11))], [])


def test_the_sites_part_of_a_list_is_judged_and_the_cells_part_is_not(lab):
    head = f"fatal adapted slurmctld slurm.conf\tSchedulerParameters=max_job_bf=3,{TIMERS}"
    assert judged(lab, head, "fatal: Invalid parameter max_job_bf.")[0] == [
        ("fatal", "SchedulerParameters=max_job_bf=3", (5,))
    ]
    findings, [unjudged] = judged(lab, head, "fatal: Invalid parameter sched_min_interval.")
    assert findings == []
    assert "in place of the site's own" in unjudged


def test_a_version_is_not_blamed_for_a_replacement(lab):
    head = "fatal adapted slurmctld slurm.conf\tProctrackType=proctrack/linuxproc"
    findings, unjudged = judged(lab, head, "error: cannot create proctrack context for proctrack/linuxproc")
    assert (findings, len(unjudged)) == ([], 1)
    remark = "warning: ProctrackType=proctrack/linuxproc is deprecated"
    assert judged(lab, "started adapted slurmctld", remark) == ([], [])


def test_a_setting_is_not_blamed_for_needing_a_plugin_that_was_replaced(lab):
    words = "error: If using PrologFlags=Contain for pam_slurm_adopt, proctrack/cgroup is required."
    assert judged(lab, "started adapted slurmctld", words) == ([], [])
    assert judged(lab, "started written slurmctld", words)[0] == [("warning", "PrologFlags=Contain", (12,))]
    findings, unjudged = judged(lab, "fatal adapted slurmctld slurm.conf\tPrologFlags=Contain", words)
    assert (findings, len(unjudged)) == ([], 1)


def test_a_version_is_not_blamed_for_what_the_cell_or_the_build_lacks(lab):
    head = "fatal written slurmctld slurm.conf\tPluginDir=/opt/slurm"
    findings, [unjudged] = judged(lab, head, "error: PluginDir: /opt/slurm: No such file or directory")
    assert (findings, unjudged.partition(",")[0]) == ([], "PluginDir=/opt/slurm (slurm.conf:7)")
    head, words = "fatal adapted slurmctld slurm.conf\tAuthType=auth/munge", "error: cannot find auth plugin"
    assert judged(lab, head, words)[0] == [("fatal", "AuthType=auth/munge", (8,))]
    assert judged(lab, head, words, lacking=["this build has no auth/munge"])[0] == []


def test_a_replaced_plugin_is_missed_only_if_the_old_version_had_it_and_it_is_not_optional(lab):
    plugin = "adapted slurmctld slurm.conf\tAcctGatherEnergyType=acct_gather_energy/ipmi"
    missing = f"missing {plugin}\n| error: cannot find acct_gather_energy plugin for acct_gather_energy/ipmi\ndone"
    had, lacked = judgement_of(lab, f"found {plugin}\ndone"), judgement_of(lab, missing)
    assert [each.lines for each in judgement_of(lab, missing, before=had).fatal] == [(20,)]
    assert lacked.findings == judgement_of(lab, missing, before=lacked).findings == []
    assert judgement_of(lab, missing, ["the image lacks Slurm's plugin acct_gather_energy/ipmi"], had).findings == []


def test_a_daemon_that_stops_for_no_one_setting_is_fatal_without_a_line(lab):
    assert judged(lab, "stopped adapted slurmctld", "fatal: Unable to process") == ([("fatal", "", ())], [])


def test_a_judgement_that_was_cut_short_is_not_a_clean_one(lab):
    assert judgement_of(lab, "started adapted slurmctld\n").unjudged
    assert judged(lab, "silent adapted slurmctld")[1]


def test_a_step_after_a_failed_one_is_not_tried_and_a_slow_one_was_not_refused():
    output = "ok start jobs\nok controller restart\nok controller queue\nfailed nodes restart\n| slurmd-n1 {}\ndone\n"
    refused, slow = (
        upgrade_of(output.format(how), has_accounting=False) for how in ("did not start", "was not ready in time")
    )
    assert [(step.name, step.ok) for step in refused.steps] == [
        ("controller", True),
        ("nodes", False),
        ("clients", None),
    ]
    assert (refused.failed.was_refused, slow.failed.was_refused) == (True, False)
