"""Finds the simple commands in shell text. It only informs guesses and hints, so it never refuses a script."""

import re
from dataclasses import dataclass, field

_DEEPEST = 40
_BLANK = re.compile(r"(?:[ \t]|\\\n)+|#[^\n]*")
_REDIRECTION = re.compile(r"[0-9]{0,3}(<<<|<<-?|[<>]&|>[>|]|<>|[<>](?!\()|&>>?)[ \t]*")
_OPERATOR = re.compile(r";;&?|;&|\([ \t]*\)|[;&|()\n]")
_LITERAL = re.compile(r"[^ \t\n;&|()<>'\"\\$`]+")
_QUOTED_LITERAL = re.compile(r'(?>(?:[^"\\$`]++|\\[^"\\$`\n])+)')
_SINGLE_QUOTED = re.compile(r"'([^']*)'?|\$'((?:[^'\\]|\\.)*)'?", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*)`?", re.DOTALL)
_PARAMETER = re.compile(r"\$\{[^}$`]*\}?")
_ARITHMETIC = re.compile(r"\$?\(\((?>(?:[^()$`]|\$(?!\()|\([^()]*\))*)\)\)")
_ASSIGNMENT = re.compile(r"\w+(?:\[[^]]*\])?\+?=")
_ARRAY = re.compile(r"\([^()]*\)")
_LEADS_A_COMMAND = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "time"})
_ENDS_A_BLOCK = frozenset({"fi", "done", "esac", "}"})


@dataclass(slots=True)
class Command:
    """A simple command. Its words are unquoted, and each expansion leaves a `$` in them."""

    words: list[str] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)
    """The `NAME=value` words before the command. They may be all that it has."""
    input: str = ""
    """The text of its here-document or here-string."""
    input_file: str = ""
    output_file: str = ""


@dataclass(slots=True)
class Outline:
    commands: list[Command] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)


def outline(text: str) -> Outline:
    found = Outline()
    _Scanner(text, found, 0).commands()
    return found


@dataclass(frozen=True, slots=True)
class _HereDocument:
    command: Command
    last_word: str
    expanded: bool
    indented: bool


class _Scanner:
    def __init__(self, text: str, found: Outline, depth: int) -> None:
        self._text, self._found, self._depth = text, found, depth
        self._at = 0
        self._documents: list[_HereDocument] = []
        """The here-documents that start on the next line."""

    def commands(self, *, until_parenthesis: bool = False) -> None:
        command = Command()
        subshells, in_pattern = 0, False
        while self._at < len(self._text):
            if self._take(_BLANK) or self._take(_ARITHMETIC) or self._redirection(command):
                continue
            if not (operator := self._take(_OPERATOR)):
                in_pattern = self._add_word(command, in_pattern)
                continue
            sign, words = operator[0], command.words
            if words[:1] == ["[["] and words[-1] != "]]":
                continue
            if sign.startswith("(") and sign.endswith(")"):
                self._found.functions.update(words)
            else:
                self._add_command(command)
            command = Command()
            if sign == "\n":
                self._read_documents()
            elif in_pattern:
                in_pattern = sign != ")"
            elif sign.startswith((";;", ";&")):
                in_pattern = True
            elif sign == ")" and until_parenthesis and not subshells:
                return
            else:
                subshells += (sign == "(") - (sign == ")")
        self._add_command(command)

    def _add_command(self, command: Command) -> None:
        if command.words or command.assignments:
            self._found.commands.append(command)

    def _add_word(self, command: Command, in_pattern: bool) -> bool:
        """Reads one more word of a command, and says whether the patterns of a `case` come next."""
        word, words = self._word(), command.words
        if in_pattern:
            return word != "esac"
        if word == "in" and len(words) == 2 and words[0] == "case":
            words.clear()
            return True
        if words == ["function"]:
            self._found.functions.add(word)
            words.clear()
        elif not words and _ASSIGNMENT.match(word):
            command.assignments.append(word)
            self._take(_ARRAY)
        elif words or not (word in _LEADS_A_COMMAND or word in _ENDS_A_BLOCK):
            words.append(word)
        return False

    def _word(self) -> str:
        pieces = []
        while self._at < len(self._text):
            if literal := self._take(_LITERAL):
                pieces.append(literal[0])
            elif quoted := self._take(_SINGLE_QUOTED):
                pieces.append(quoted[1] or quoted[2] or "")
            elif self._text[self._at] == '"':
                self._at += 1
                pieces.append(self._double_quoted())
            elif self._text.startswith(("\\", "$", "`", "<(", ">("), self._at):
                pieces.append(self._expansion())
            else:
                break
        return "".join(pieces)

    def _double_quoted(self) -> str:
        pieces = []
        while self._at < len(self._text) and self._text[self._at] != '"':
            literal = self._take(_QUOTED_LITERAL)
            pieces.append(literal[0] if literal else self._expansion())
        self._at += 1
        return "".join(pieces)

    def _expansion(self) -> str:
        if self._take(_ARITHMETIC) or self._take(_PARAMETER):
            return "$"
        if backquoted := self._take(_BACKQUOTED):
            _Scanner(backquoted[1], self._found, self._depth + 1).commands()
            return "$"
        pair = self._text[self._at : self._at + 2]
        if pair.startswith("\\"):
            self._at += 2
            return pair[1:].strip("\n")
        if pair[1:] != "(":
            self._at += 1
            return "$"
        self._at += 2
        if self._depth < _DEEPEST:
            self._depth += 1
            self.commands(until_parenthesis=True)
            self._depth -= 1
        return "$"

    def _redirection(self, command: Command) -> bool:
        if not (found := self._take(_REDIRECTION)):
            return False
        word = self._word()
        if found[1] in ("<<", "<<-"):
            expanded = word == self._text[found.end() : self._at]
            self._documents.append(_HereDocument(command, word, expanded, indented=found[1] == "<<-"))
        elif found[1] == "<<<":
            command.input = word
        elif found[1] == "<":
            command.input_file = word
        elif found[0].startswith((">", "1>")) and found[1] != ">&":
            command.output_file = word
        return True

    def _read_documents(self) -> None:
        for document in self._documents:
            end = re.compile(rf"^\t*{re.escape(document.last_word)}$|\Z", re.MULTILINE).search(self._text, self._at)
            if end is None:
                break
            text = self._text[self._at : end.start()]
            if document.expanded and self._depth < _DEEPEST:
                _Scanner(text, self._found, self._depth + 1)._substitutions()
                text = re.sub(r"\\([$`\\])", r"\1", text)
            document.command.input = re.sub(r"(?m)^\t+", "", text) if document.indented else text
            self._at = end.end()
        self._documents.clear()

    def _substitutions(self) -> None:
        while self._at < len(self._text):
            self._double_quoted()

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found
