import re
from pathlib import Path

from crossver.app.reproducers.loading import one_off
from crossver.domain.outcomes import caveats
from crossver.domain.reproducers.header.key_help import key_help
from crossver.domain.reproducers.header.keys import CLUSTER_KEYS, KEYS

LINES = [key.lines for keys in key_help().values() for key in keys]


def test_every_key_that_a_typed_script_can_use_has_an_example():
    shown = {lines.split()[1].strip("[]") for lines in LINES}
    assert shown == {*KEYS, *CLUSTER_KEYS} - {"name", "include", "checkout", "site"}


def test_the_examples_are_accepted_as_shown_and_in_their_order():
    # A script with checks cannot expect an exit code, as the example of [[expect]] does.
    plain = [lines for lines in LINES if not lines.startswith("# checks")]
    read = one_off("\n".join(["# /// crossver", *plain, "# ///", "srun hostname"]), None)
    assert (read.script.slurm.accounts, read.script.timeout, list(read.rows)) == (("physics",), 120, [{"MODE": "a"}])


def test_every_line_that_a_caveat_says_to_put_in_the_header_is_accepted_there():
    rules = "".join(path.read_text() for path in Path(caveats.__file__).parent.glob("*.py"))
    advised = set(re.findall(r"Put (\w+ = .+?) (?:under (\[slurm\]) )?in the header", rules))
    assert len(advised) > 10
    plain = one_off("srun -N2 true", None, fit=False)
    for line, table in advised:
        typed = f"# /// crossver\n# {table}\n# {line.replace('{package}', 'a-package')}\n# ///\nsrun -N2 true"
        read = one_off(typed, None)
        assert read.script != plain.script or read.unordered, line
