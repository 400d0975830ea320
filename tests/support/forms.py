"""Reads a form out of a page the way a browser would submit it."""

from html.parser import HTMLParser


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.data, self.name, self.options = {}, None, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "input" and "name" in attrs:
            if attrs.get("type") not in ("checkbox", "radio"):
                self.add(attrs["name"], attrs.get("value", "").replace("\n", ""))
            elif "checked" in attrs:
                self.add(attrs["name"], attrs.get("value", "on"))
        elif tag in ("textarea", "select"):
            self.name, self.text, self.options = attrs["name"], "", []
        elif tag == "option":
            self.options.insert(0 if "selected" in attrs else len(self.options), attrs.get("value", ""))

    def handle_data(self, data):
        if self.name:
            self.text += data

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self.add(self.name, self.options[0] if tag == "select" else self.text.removeprefix("\n"))
            self.name = None

    def add(self, name, value):
        self.data.setdefault(name, []).append(value.replace("\n", "\r\n"))


def submitted(html, form_id=None):
    """The values of the form with this id, or of a fragment, as lists by name."""
    if form_id:
        html = html.split(f'id="{form_id}"', 1)[1].split("</form>", 1)[0]
    parser = _Controls()
    parser.feed(html.replace("\r\n", "\n").replace("\r", "\n"))
    return parser.data
