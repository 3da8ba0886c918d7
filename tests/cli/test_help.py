import click

from crossver.cli import root

WIDTH = 80


def groups(group):
    yield group
    context = click.Context(group)
    for name in group.list_commands(context):
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from groups(command)


def test_no_list_of_commands_cuts_a_summary_short_on_a_narrow_terminal():
    # click leaves two columns of a terminal free.
    pages = [group.get_help(click.Context(group, terminal_width=WIDTH - 2)) for group in groups(root.crossver)]
    listed = [line for page in pages for line in page.partition("Commands:")[2].splitlines()]
    assert [line for line in listed if line.endswith("...")] == []
    assert any("bisect" in line for line in listed)
