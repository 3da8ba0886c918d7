"""Turns a site's files into those of a cell, and lists every difference between the two."""

from collections.abc import Mapping, Sequence

from crossver.domain.errors import InputError
from crossver.domain.reproducers import cluster_layout as layout
from crossver.domain.reproducers.model import ClusterSpec
from crossver.domain.sites import rules
from crossver.domain.sites.absent_nodes import make_absent
from crossver.domain.sites.accounting import groups_of, records_of
from crossver.domain.sites.edits import Edits
from crossver.domain.sites.folder import Folder, SiteError
from crossver.domain.sites.gres import GRES_CONF, adapt_gres
from crossver.domain.sites.model import COMPILED, Line, Records, Replacement, Setting, Site
from crossver.domain.sites.nodes import Inventory, can_boot
from crossver.domain.sites.programs import adapt_programs
from crossver.domain.sites.syntax import RECORDS, parse
from crossver.domain.text.quoting import quoted

SLURM_CONF = "slurm.conf"
_PLUGSTACK = "plugstack.conf"
_SLURMDBD = "accounting_storage/slurmdbd"
_HEADER = "the header asks for it"
_LISTS = ("AuthInfo", "SlurmdParameters", "SchedulerParameters")
"""The header's values of these keep the options that a cell needs."""


class Configuration:
    """A site's slurm.conf, which decides what else is read from its folder."""

    def __init__(self, folder: Folder) -> None:
        if not folder.find_settings(SLURM_CONF):
            raise InputError(f"there is no {SLURM_CONF} in it, or no such folder; name a folder that has one")
        self._folder = folder
        self._lines = {SLURM_CONF: folder.lines(SLURM_CONF)}
        self._settings = _plain_settings(self._lines[SLURM_CONF])
        self._values = {setting.name: setting.value for setting in self._settings}
        self._edits = Edits()
        self.inventory = Inventory(folder, self._lines[SLURM_CONF])

    @property
    def has_accounting(self) -> bool:
        storage = self._values.get("accountingstoragetype") or self._values.get("defaultstoragetype", "")
        return storage.lower().endswith("slurmdbd")

    def adapt(self, spec: ClusterSpec) -> Site:
        """Returns the site as a cell runs it, with the nodes that `spec` names. Call it only once."""
        folder, edits, inventory = self._folder, self._edits, self.inventory
        if unknown := [name for name in spec.names if name not in inventory.nodes or not can_boot(name)]:
            raise InputError(f"the site has no node {quoted(unknown[0])} that could boot; name others")
        nodes = [inventory.nodes[name] for name in spec.names]
        slurm_rules, cgroup_rules = rules.SLURM_CONF, rules.CGROUP_CONF
        if spec.cgroups:
            slurm_rules, cgroup_rules = rules.with_cgroups(has_real_cpus=all(node.has_real_cpus for node in nodes))
        self._adapt_slurm_conf(spec, slurm_rules)
        make_absent(edits, inventory, spec.names, self._adapt_topology())
        scripts = adapt_programs(folder, edits, self._settings)
        self._adapt_plugstack(spec)
        devices = adapt_gres(edits, self._read(GRES_CONF), inventory, nodes)
        self._apply(cgroup_rules, _plain_settings(self._read("cgroup.conf")), "cgroup.conf")
        if spec.accounting:
            self._adapt_slurmdbd_conf(spec)
        self._apply_header(spec)
        for setting, name in folder.included.items():
            if setting.value not in (name, f"{layout.FOLDER}/{name}"):
                edits.replace(setting, f"{layout.FOLDER}/{name}", "the file is taken from the site's folder")
        names = dict.fromkeys([*self._lines, *folder.included.values()])
        texts = {name: folder.text_of(name) if name in folder.taken else "" for name in names}
        files = {name: edits.content_of(name, parse(name, text)) for name, text in texts.items()}
        # Slurm complains of an empty file, and only plugstack.conf must be there.
        files = {name: text for name, text in files.items() if text or name in (*folder.taken, _PLUGSTACK)}
        records = records_of(folder, inventory, self._values, scripts) if spec.accounting else Records()
        groups = groups_of(inventory)
        self._note_additions(spec, records, groups)
        own_name = next((value for key, value in spec.conf.items() if key.lower() == "clustername"), "")
        return Site(
            folder=folder.path,
            lines=self._lines,
            replacements=edits.replacements,
            records=records,
            files={name: file.content for name, file in folder.taken.items()} | scripts | files,
            scripts=scripts.keys(),
            cluster_name=(own_name or self._values.get("clustername", "")).lower(),
            nodes=nodes,
            declared_nodes=len(inventory.nodes),
            groups=groups,
            devices=devices,
            has_cgroups=spec.cgroups,
        )

    def _note_additions(self, spec: ClusterSpec, records: Records, groups: Sequence[str]) -> None:
        """Notes what a cell is given besides the files that are written here."""
        accounts = [name for name in (*spec.accounts, *records.accounts) if name not in records.dumped_accounts]
        made = "the site's database stays at home, so what is named is made, with no limits"
        for key, names, why in (
            ("Unix groups", groups, "the cell's users are in each group that a partition allows"),
            ("database accounts", ["test", *accounts] if spec.accounting else [], made),
            ("database QOS", [name for name in (*spec.qos, *records.qos) if name != "normal"], made),
        ):
            if names:
                self._edits.note(Replacement(key, SLURM_CONF, None, "", ",".join(dict.fromkeys(names)), why))
        if not spec.cgroups:
            plugin = "disabled, or the nearest that the version has,"
            self._edits.note(Replacement("CgroupPlugin", "cgroup.conf", None, "", plugin, rules.NO_CGROUPS))

    def _find(self, name: str) -> bool:
        try:
            return bool(self._folder.find_settings(name))
        except SiteError:
            raise
        except InputError as error:
            # Only Slurm's own user may read slurmdbd.conf, and a cell can do without it.
            if name != "slurmdbd.conf":
                self._folder.refuse(name, 1, str(error))
            return False

    def _read(self, name: str) -> list[Line]:
        self._lines[name] = self._folder.lines(name) if self._find(name) else []
        return self._lines[name]

    def _apply(self, table: Mapping[str, rules.Rule], settings: Sequence[Setting], file: str) -> None:
        for key, rule in table.items():
            own = [setting for setting in settings if setting.name == key.lower()]
            for setting in own:
                self._edits.replace(setting, rule.change(setting.value), rule.why)
            if rule.is_required and not own:
                self._edits.add(file, key, rule.change(""), rule.why)

    def _set(self, key: str, value: str, why: str) -> None:
        """Gives slurm.conf this one value for the key."""
        own = [setting for setting in self._settings if setting.name == key.lower()]
        for place, setting in enumerate(own):
            self._edits.replace(setting, "" if place else value, why)
        if not own:
            self._edits.add(SLURM_CONF, key, value, why)

    def _adapt_slurm_conf(self, spec: ClusterSpec, table: Mapping[str, rules.Rule]) -> None:
        self._apply(table, self._settings, SLURM_CONF)
        for line in self._lines[SLURM_CONF]:
            if line.kind == "partitionname":
                self._apply(rules.PARTITION, line.settings, SLURM_CONF)
        # Every further SlurmctldHost is a backup controller.
        if "slurmctldhost" in self._values:
            self._set("SlurmctldHost", layout.CONTROLLER, rules.SLURM_CONF["SlurmctldHost"].why)
        if spec.accounting:
            if not self.has_accounting:
                self._set("AccountingStorageType", _SLURMDBD, _HEADER)
            self._set("AccountingStorageHost", layout.CONTROLLER, rules.SLURM_CONF["AccountingStorageHost"].why)

    def _adapt_topology(self) -> list[Line] | None:
        """Returns the lines that name the switches' nodes, or None if the topology has another form."""
        plugin = self._values.get("topologyplugin", "").lower()
        if self._find("topology.yaml"):
            return None
        if not plugin.endswith(("tree", "block")):
            return []
        if lines := self._read("topology.conf"):
            return lines if plugin.endswith("tree") else None
        for key in ("TopologyPlugin", "RoutePlugin", "TopologyParam"):
            self._set(key, "", "the site's folder has no topology.conf")
        return []

    def _adapt_plugstack(self, spec: ClusterSpec) -> None:
        name = _PLUGSTACK
        self._lines[name] = list(parse(name, self._folder.text_of(name))) if self._find(name) else []
        for line in self._lines[name]:
            if line.settings:
                self._edits.remove(line, COMPILED)
        for text in spec.plugstack:
            self._edits.append(name, text)

    def _adapt_slurmdbd_conf(self, spec: ClusterSpec) -> None:
        name = "slurmdbd.conf"
        if settings := _plain_settings(self._read(name)):
            self._apply(rules.SLURMDBD_CONF, settings, name)
        else:
            for key, value in layout.SLURMDBD_SETTINGS.items():
                self._edits.append(name, f"{key}={value}")
        for key, value in layout.JWT_SETTINGS.items() if spec.rest else ():
            self._edits.append(name, f"{key}={value}")

    def _apply_header(self, spec: ClusterSpec) -> None:
        lists = {key.lower(): rules.SLURM_CONF[key].change("") for key in _LISTS}
        for key, value in {**(layout.JWT_SETTINGS if spec.rest else {}), **spec.conf}.items():
            self._set(key, layout.merge_options(value, lists[key.lower()]) if key.lower() in lists else value, _HEADER)
        for text in spec.conf_lines:
            self._edits.append(SLURM_CONF, text)


def _plain_settings(lines: Sequence[Line]) -> list[Setting]:
    return [setting for line in lines if line.kind not in RECORDS for setting in line.settings]
