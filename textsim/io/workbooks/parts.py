"""The XML parts inside an .xlsx or .xlsm file: finding, editing and saving them."""

import itertools
import posixpath
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

Element: TypeAlias = etree._Element

_PLACEHOLDER = "the streamed items"
# Excel calls a file damaged if one of these is there but empty.
_LISTS = {"mergeCells", "hyperlinks", "dataValidations", "conditionalFormattings", "protectedRanges", "ignoredErrors"}
_LISTS |= {"sparklines", "sparklineGroups", "ext", "extLst"}


class Relation(NamedTuple):
    id: str
    kind: str  # the end of its type, such as "worksheet"
    part: str


class Package:
    """A workbook's archive. Edited parts wait in the folder `scratch` until `save`."""

    def __init__(self, archive: zipfile.ZipFile, scratch: Path) -> None:
        self._archive, self._scratch = archive, scratch
        self._members = {_part_name(member.filename): member for member in archive.infolist()}
        self._edited: dict[str, Path] = {}
        self._numbers = itertools.count()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._members))

    def open(self, part: str) -> IO[bytes]:
        return self._edited[part].open("rb") if part in self._edited else self._archive.open(self._members[part])

    def parse(self, part: str) -> Element:
        with self.open(part) as file:
            return etree.parse(file, etree.XMLParser(resolve_entities=False, huge_tree=True)).getroot()

    def stream(self, part: str, *names: str) -> Iterator[Element]:
        """The elements with these names, each of which is emptied once the next is asked for."""
        with self.open(part) as file:
            yield from _released(_parse_lazily(file, names))

    def write(self, part: str, content: bytes | Element) -> None:
        self._new_file(part).write_bytes(content if isinstance(content, bytes) else _serialize(content))

    def rewrite(
        self,
        part: str,
        name: str,
        edit_items: Callable[[Iterator[Element]], Iterable[Element]],
        edit_rest: Callable[[Element], None] = lambda root: None,
    ) -> None:
        """Edit a part whose one long list, of elements with this name, need not fit in memory."""
        with self.open(part) as file, tempfile.TemporaryFile(dir=self._scratch) as items:
            parser, declarations = _parse_lazily(file, [name]), None
            for item in edit_items(_released(parser)):
                if declarations is None:  # lxml would repeat the root's namespaces on every item
                    namespaces = item.getroottree().getroot().nsmap.items()
                    declarations = [f' xmlns{f":{key}" if key else ""}="{uri}"'.encode() for key, uri in namespaces]
                text = etree.tostring(item, encoding="utf-8", with_tail=False)
                for declaration in declarations:
                    text = text.replace(declaration, b"", text.find(declaration, 0, text.index(b">")) >= 0)
                items.write(text)
            for last in list(parser.root.iter(f"{{*}}{name}")):
                last.getparent().replace(last, etree.Comment(_PLACEHOLDER))
            edit_rest(parser.root)
            head, _, tail = _serialize(parser.root).partition(f"<!--{_PLACEHOLDER}-->".encode())
            items.seek(0)
            with self._new_file(part).open("wb") as output:
                output.write(head)
                shutil.copyfileobj(items, output)
                output.write(tail)

    def relations(self, part: str) -> list[Relation]:
        """The parts that this one refers to; "" stands for the package."""
        if _relations_of(part) not in self._members:
            return []
        found = []
        for each in self.stream(_relations_of(part), "Relationship"):
            if each.get("TargetMode") != "External":
                target = _part_name(posixpath.join("/", posixpath.dirname(part), each.get("Target", "")))
                if target in self._members:
                    found.append(Relation(each.get("Id"), each.get("Type", "").rpartition("/")[2], target))
        return found

    def remove_relations(self, part: str, ids: set[str]) -> None:
        if ids and _relations_of(part) in self._members:
            self.rewrite(
                _relations_of(part), "Relationship", lambda items: (each for each in items if each.get("Id") not in ids)
            )

    def remove(self, part: str) -> None:
        """Remove a part, with those that it refers to."""
        related = self.relations(part)
        self._members.pop(part, None)
        self._members.pop(_relations_of(part), None)
        for each in related:
            self.remove(each.part)

    def set_content_type(self, part: str, content_type: str) -> None:
        """Set a part's content type, and drop the types of the parts that were removed."""
        types = self.parse("[content_types].xml")
        for each in types.findall("{*}Override"):
            name = _part_name(each.get("PartName"))
            if name == part or name not in self._members:
                types.remove(each)
        name = "/" + self._members[part].filename.replace("\\", "/")
        etree.SubElement(types, sibling_tag(types, "Override"), PartName=name, ContentType=content_type)
        self.write("[content_types].xml", types)

    def save(self, output: Path) -> None:
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for part, member in self._members.items():
                if part in self._edited:
                    archive.write(self._edited[part], member.filename)
                elif not member.is_dir():
                    with self.open(part) as source, archive.open(member.filename, "w") as target:
                        shutil.copyfileobj(source, target)

    def _new_file(self, part: str) -> Path:
        self._edited[part] = self._scratch / str(next(self._numbers))
        return self._edited[part]


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def sibling_tag(element: Element, name: str) -> str:
    """The tag with this name in the element's namespace."""
    return str(element.tag).removesuffix(local_name(element)) + name


def relation_id(element: Element) -> str:
    return next((str(value) for name, value in element.items() if name.endswith("}id")), "")


def discard(element: Element) -> None:
    """Remove an element, and the lists that are empty without it."""
    parent = element.getparent()
    if parent is None:
        return
    parent.remove(element)
    if parent.get("count"):
        parent.set("count", str(int(parent.get("count")) - 1))
    if local_name(parent) in _LISTS and next(iter(parent), None) is None:
        discard(parent.getparent() if local_name(parent) == "sparklines" else parent)


def _part_name(path: str) -> str:
    return posixpath.normpath(unquote(path).replace("\\", "/")).lstrip("/").lower()


def _relations_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _parse_lazily(file: IO[bytes], names: Iterable[str]) -> etree.iterparse:
    return etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], resolve_entities=False, huge_tree=True)


def _released(parser: etree.iterparse) -> Iterator[Element]:
    previous = None
    for _, element in parser:
        if previous is not None:
            previous.getparent().remove(previous)
        yield element
        element.clear()
        previous = element


def _serialize(root: Element) -> bytes:
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True))
