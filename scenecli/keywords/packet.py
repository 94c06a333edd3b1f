"""An XMP packet whose lists can be read and edited, while all else in it stays as it is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from scenecli.errors import SceneError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DESCRIPTION, _ITEM = f"{{{RDF}}}Description", f"{{{RDF}}}li"
_CONTAINERS = tuple(f"{{{RDF}}}{kind}" for kind in ("Bag", "Seq", "Alt"))


class UnusableSidecar(SceneError):
    """The message is the reason, without the path."""


class Field(NamedTuple):
    prefix: str
    namespace: str
    name: str
    # Bag, Seq or Alt.
    container: str
    # Between the levels of a keyword, if the field has levels.
    separator: str = ""

    @property
    def tag(self) -> str:
        return f"{{{self.namespace}}}{self.name}"


class Packet:
    def __init__(self, data: bytes) -> None:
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

    def _blocks(self) -> Iterator[etree._Element]:
        return self._graph.iterchildren(etree.Element)

    def _elements(self, field: Field) -> Sequence[etree._Element]:
        return [element for block in self._blocks() for element in block.iterchildren(field.tag)]


def _text(item: etree._Element) -> str:
    """An item with qualifiers keeps its text in rdf:value."""
    value = item.find(f".//{{{RDF}}}value")
    return "".join((item if value is None else value).itertext())
