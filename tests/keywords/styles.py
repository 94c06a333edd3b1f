"""Sidecars laid out as photo managers write them."""

from xml.dom import minidom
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


DARKTABLE = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="XMP Core 4.4.0-Exiv2">
 <rdf:RDF {RDF}>
  <rdf:Description rdf:about=""
    {XMP}
    xmlns:darktable="http://darktable.sf.net/"
    {DC}
    {LR}
   xmp:Rating="4"
   darktable:xmp_version="5"
   darktable:history_end="1">
   <darktable:masks_history>
    <rdf:Seq/>
   </darktable:masks_history>
   <darktable:history>
    <rdf:Seq>
     <rdf:li
      darktable:num="0"
      darktable:operation="exposure"
      darktable:params="gz02eJxjYGiwZwAC+/A=="/>
    </rdf:Seq>
   </darktable:history>{array("dc:subject", ["Spain", "darktable", "format", "jpg", "places"])}\
{array("lr:hierarchicalSubject", ["darktable|format|jpg", "places|Spain"])}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""

DIGIKAM_STYLE = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="XMP Core 4.4.0-Exiv2">
 <rdf:RDF {RDF}>
  <rdf:Description rdf:about="" {DIGIKAM} {DC} {LR}
    xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/"
   digiKam:PickLabel="3"
   digiKam:ImageHistory="&lt;history version=&quot;1&quot;&gt;&#xA;&lt;/history&gt;&#xA;">\
{array("digiKam:TagsList", ["places/Spain"], "Seq")}{array("lr:hierarchicalSubject", ["places|Spain"])}\
{array("dc:subject", ["Spain"])}
   <mwg-rs:Regions rdf:parseType="Resource">
    <mwg-rs:RegionList>
     <rdf:Bag>
      <rdf:li>
       <rdf:Description mwg-rs:Type="Focus">{array("dc:subject", ["beach"])}
       </rdf:Description>
      </rdf:li>
     </rdf:Bag>
    </mwg-rs:RegionList>
   </mwg-rs:Regions>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
{(" " * 100 + chr(10)) * 3}<?xpacket end="w"?>"""

LIGHTROOM = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Adobe XMP Core 7.0-c000">
 <!-- cropped for print -->
 <rdf:RDF {RDF}>
  <rdf:Description rdf:about=""
    xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" {XMP}
   xmp:Label="Grün"
   crs:Exposure2012="+0.35">{array("crs:ToneCurvePV2012", ["0, 0", "255, 255"], "Seq")}
  </rdf:Description>
  <rdf:Description rdf:about="" {DC}>
   <dc:description>
    <rdf:Alt>
     <rdf:li xml:lang="x-default">  Fish &amp; chips&#xD;&#xA;at dusk </rdf:li>
    </rdf:Alt>
   </dc:description>{array("dc:subject", ["Spain", "places"])}
  </rdf:Description>
  <rdf:Description rdf:about="" {LR}>{array("lr:hierarchicalSubject", ["places|Spain"])}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""

STYLES = {"darktable": DARKTABLE, "digiKam": DIGIKAM_STYLE, "Lightroom": LIGHTROOM}


def all_else(data):
    """Every element, attribute, text, comment and instruction outside the keywords, by another parser."""
    keywords = ("dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList", "scenecli:keywordsSeen")

    def walk(node, depth):
        for child in node.childNodes:
            if child.nodeType == child.ELEMENT_NODE:
                if not (depth == 3 and child.tagName in keywords):
                    yield depth, child.tagName, child.attributes.items()
                    yield from walk(child, depth + 1)
            elif child.data.strip():
                yield depth, child.nodeName, child.data

    return list(walk(minidom.parseString(data), 0))
