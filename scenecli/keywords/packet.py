"""An XMP packet whose lists can be read and edited, while all else in it stays as it is."""

import codecs
import copy
import re
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from scenecli.errors import SceneError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DESCRIPTION, _ITEM = f"{{{RDF}}}Description", f"{{{RDF}}}li"
_CONTAINERS = tuple(f"{{{RDF}}}{kind}" for kind in ("Bag", "Seq", "Alt"))
_ABOUT, _LANGUAGE = f"{{{RDF}}}about", "{http://www.w3.org/XML/1998/namespace}lang"
_EMPTY = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF}">
 </rdf:RDF>
</x:xmpmeta>""".encode()
# What lies around the XML, and the parser does not keep.
_START = re.compile(b"(%s)?(<\\?xml [^>]*>)?" % codecs.BOM_UTF8)
_PADDING = re.compile(rb">(\s+)<\?xpacket end")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class UnusableSidecar(SceneError):
    """The message is the reason, without the path."""


class Field(NamedTuple):
    prefix: str
    namespace: str
    name: str
    # Bag, Seq or Alt; empty for plain text.
    container: str
    # Between the levels of a keyword, if the field has levels.
    separator: str = ""

    @property
    def tag(self) -> str:
        return f"{{{self.namespace}}}{self.name}"


def storable(text: str) -> str:
    """With U+FFFD for each character that XML cannot hold."""
    return _NOT_XML.sub("\ufffd", text)


class Packet:
    def __init__(self, data: bytes = _EMPTY) -> None:
        self._data = data
        self.changed = False
        parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
        try:
            self._tree = etree.fromstring(data, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise UnusableSidecar(f"not well-formed XML (line {error.lineno})") from None
        if self._tree.docinfo.doctype:
            raise UnusableSidecar("not XMP (it has a DOCTYPE)")
        graph = next(self._tree.iter(f"{{{RDF}}}RDF"), None)
        if graph is None:
            raise UnusableSidecar("not XMP (it has no rdf:RDF)")
        self._graph = graph

    def items(self, field: Field) -> list[str]:
        """From every block. A property that is plain text, in an element or an attribute, is a list of one."""
        texts = [block.get(field.tag, "") for block in self._blocks()]
        for element in self._elements(field):
            texts += [_text(item) for item in list(element.iter(_ITEM)) or [element]]
        return [text.strip() for text in texts if text.strip()]

    def add(self, field: Field, texts: Sequence[str]) -> None:
        """After the items that it has. A field of plain text takes one, in place of its own."""
        if not texts:
            return
        self.changed = True
        lists = [each for element in self._elements(field) for each in element.iter(*_CONTAINERS)]
        if not lists:
            texts = [*self.items(field), *texts]
            self.remove(field)
            element = _append(self._block_for(field), field.tag, {field.prefix: field.namespace})
            if not field.container:
                element.text = texts[-1]
                return
            lists = [_append(element, f"{{{RDF}}}{field.container}")]
        for text in texts:
            item = _append(lists[0], _ITEM)
            item.text = text
            if field.container == "Alt":
                item.set(_LANGUAGE, "x-default")

    def remove(self, field: Field, texts: Container[str] | None = None) -> None:
        """These items, or else all. The property goes with its last item."""
        for block in self._blocks():
            if field.tag in block.attrib and (texts is None or block.get(field.tag).strip() in texts):
                del block.attrib[field.tag]
                self.changed = True
        for element in self._elements(field):
            items = list(element.iter(_ITEM)) or [element]
            going = [item for item in items if texts is None or _text(item).strip() in texts]
            for each in [element] if going == items else going:
                _detach(each)
                self.changed = True

    def adopt(self, other: "Packet", wanted: Callable[[str], bool]) -> None:
        """Copy the properties that this packet lacks. `wanted` is given the tag of each, as `Field.tag` spells it."""
        present = {tag for block in self._blocks() for tag in (*block.attrib, *(child.tag for child in block))}
        for block in map(copy.deepcopy, other._blocks()):
            for tag in [tag for tag in block.attrib if tag in present or not wanted(tag)]:
                del block.attrib[tag]
            for child in list(block.iterchildren(etree.Element)):
                if child.tag in present or not wanted(child.tag):
                    _detach(child)
            block.set(_ABOUT, "")
            if len(block) or len(block.attrib) > 1:
                self._graph.append(block)
                _indent(block)

    def to_bytes(self) -> bytes:
        """In UTF-8, the one encoding that every program reads."""
        root = self._tree.getroot()
        nodes = [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]
        text = b"\n".join(etree.tostring(node, encoding="UTF-8", with_tail=False) for node in nodes)
        if padding := _PADDING.search(self._data):
            text = text.replace(b">\n<?xpacket end", padding[0])
        start = _START.match(self._data)
        assert start is not None
        declaration = b'<?xml version="1.0" encoding="UTF-8"?>\n' if start[2] else b""
        return (start[1] or b"") + declaration + text + b"\n"

    def _block_for(self, field: Field) -> etree._Element:
        """Older programs expect all properties of a namespace in one block."""
        blocks = list(self._graph.iterchildren(_DESCRIPTION))
        if not blocks:
            blocks = [_append(self._graph, _DESCRIPTION)]
            blocks[0].set(_ABOUT, "")
        return next((block for block in blocks if field.namespace in block.nsmap.values()), blocks[0])

    def _blocks(self) -> Iterator[etree._Element]:
        return self._graph.iterchildren(etree.Element)

    def _elements(self, field: Field) -> Sequence[etree._Element]:
        return [element for block in self._blocks() for element in block.iterchildren(field.tag)]


def _text(item: etree._Element) -> str:
    """An item with qualifiers keeps its text in rdf:value."""
    value = item.find(f".//{{{RDF}}}value")
    return "".join((item if value is None else value).itertext())


def _append(parent: etree._Element, tag: str, prefixes: dict[str, str] | None = None) -> etree._Element:
    unknown = {prefix: name for prefix, name in (prefixes or {}).items() if name not in parent.nsmap.values()}
    child = etree.SubElement(parent, tag, nsmap=unknown)
    _indent(child)
    return child


def _indent(last: etree._Element) -> None:
    """Put a last child on a line of its own, one space in for each level, as the XMP toolkits do."""
    depth = sum(1 for _ in last.iterancestors())
    if (previous := last.getprevious()) is None:
        last.getparent().text = (last.getparent().text or "").rstrip() + "\n" + " " * depth
    else:
        previous.tail = (previous.tail or "").rstrip() + "\n" + " " * depth
    last.tail = "\n" + " " * (depth - 1)


def _detach(element: etree._Element) -> None:
    if element.getnext() is None and (previous := element.getprevious()) is not None:
        previous.tail = element.tail
    element.getparent().remove(element)
