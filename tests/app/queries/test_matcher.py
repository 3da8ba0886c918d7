import subprocess
import sys

import pytest

ASK = "import sys; from crossver.app.queries import matcher; print(matcher.first_matches(sys.argv[1], ['aab', 'c']))"


@pytest.mark.real
@pytest.mark.parametrize(("pattern", "said"), [("a+b", "['aab', None]"), ("(?R)a", "needs over 256 MiB")])
def test_patterns_are_tried_and_bounded_on_a_host_without_proc(pattern, said):
    hidden = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /proc && exec "$@"', "sh"]
    done = subprocess.run([*hidden, sys.executable, "-c", ASK, pattern], capture_output=True, text=True)
    assert said in (done.stdout + done.stderr).splitlines()[-1]
