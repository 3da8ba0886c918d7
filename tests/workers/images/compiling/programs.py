"""The source code of a small program, and a home that knows it as a subject."""

from tests.support.commands import Crossver

SUBJECT = '[[subject]]\nname = "greet"\nversion = "greet --version"\n'
MAKEFILE = """\
greet: greet.c
\tcc -c $(FLAGS) greet.c
\tcc -o greet greet.o
install:
\tinstall -D greet $(PREFIX)/bin/greet
"""


def program(greeting: str = '"hello"', version: str = "1.0") -> dict[str, str]:
    """`greeting` is an expression in C."""
    main = f'int main(int count, char **words) {{\n    puts(count > 1 ? "greet {version}" : {greeting});\n}}\n'
    return {"Makefile": MAKEFILE, "greet.c": f"#include <stdio.h>\n{main}"}


def write_tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def home(folder, config: str = "") -> Crossver:
    write_tree(folder / "home", {"crossver.toml": SUBJECT + config})
    return Crossver(folder)


def greetings(crossver: Crossver, on: str = "greet") -> list[tuple[str, str]]:
    return [(cell["target"], cell["stdout"]) for cell in crossver.json("ask", "greet", "--on", on)["cells"]]
