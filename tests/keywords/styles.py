"""Sidecars laid out as photo managers write them."""

from xml.sax.saxutils import escape

RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
LR = 'xmlns:lr="http://ns.adobe.com/lightroom/1.0/"'
DIGIKAM = 'xmlns:digiKam="http://www.digikam.org/ns/1.0/"'
XMP = 'xmlns:xmp="http://ns.adobe.com/xap/1.0/"'


def array(name, items, kind="Bag"):
    rows = "".join(f"\n     <rdf:li>{escape(item)}</rdf:li>" for item in items)
    return f"\n   <{name}>\n    <rdf:{kind}>{rows}\n    </rdf:{kind}>\n   </{name}>" if items else ""


def sidecar(flat=(), hierarchy=(), tags=(), rating=3):
    fields = array("dc:subject", flat) + array("lr:hierarchicalSubject", hierarchy)
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF {RDF}>
  <rdf:Description rdf:about="" {DC} {LR} {DIGIKAM} {XMP}
   xmp:Rating="{rating}">{fields}{array("digiKam:TagsList", tags, "Seq")}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""
