"""The one rule for the paths of files that come with their script, in a request or in a bundle."""

import pytest

from crossver.domain.errors import InputError
from crossver.domain.reproducers.header.includes import reader_of
from crossver.domain.reproducers.model import Include


def reader(*paths):
    return reader_of([Include(path, b"") for path in paths], "site/case")


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        *(([path], "not a plain, relative one") for path in ("", ".", "/etc/passwd", "../a", "a/./b", "a//b", "a/")),
        (["a\nb"], "cannot be printed"),
        (["a/" * 32 + "b"], "over 32 levels deep"),
        (["a" * 256], "over 255 bytes"),
        (["a", "a/b/c"], "lies under another included file"),
    ],
)
def test_a_path_that_cannot_be_a_file_in_the_work_directory_is_refused(paths, cause):
    with pytest.raises(InputError, match=f"^site/case: .*{cause}"):
        reader(*paths)


@pytest.mark.parametrize(("name", "found"), [("ab", ["ab"]), ("a", ["a/b"]), (".", ["a/b", "ab"])])
def test_a_name_picks_a_file_or_the_files_of_a_folder(name, found):
    assert [include.path for include in reader("a/b", "ab")(name)] == found
