"""Fills in and sends a page's forms as a browser without JavaScript would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

from werkzeug.datastructures import MultiDict


@dataclass
class Form:
    action: str
    fields: MultiDict = field(default_factory=MultiDict)
    words: str = ""

    def send(self, client, **typed):
        assert typed.keys() <= {*self.fields, "on", "no_fit"}
        return client.post(self.action, data=self.fields.to_dict(flat=False) | typed)


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.forms, self.links, self.alert, self.prose = [], {}, "", ""
        self._open = []
        self.feed(response.text)

    def form(self, button):
        [found] = [form for form in self.forms if form.words.startswith(button)]
        return found

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append(Form(given.get("action")))
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.forms[-1].fields.add(given["name"], given.get("value", "on" if "checked" in given else ""))
        elif tag in ("a", "p", "pre", "button", "textarea"):
            self._open.append((tag, given))

    def handle_endtag(self, tag):
        if self._open and self._open[-1][0] == tag:
            self._open.pop()

    def handle_data(self, text):
        tag, given = self._open[-1] if self._open else ("", {})
        if tag == "textarea":
            self.forms[-1].fields.add(given["name"], text.removeprefix("\n"))
        elif tag == "button" and self.forms:
            self.forms[-1].words += text
        elif tag == "a":
            self.links[text] = given.get("href")
        elif given.get("role") == "alert":
            self.alert += text
        if tag not in ("pre", "textarea"):
            self.prose += text
