"""Finding specs, bundled or on disk, and putting one together with those that it extends."""

import os
from collections.abc import Iterable, Iterator
from itertools import count
from os import PathLike
from pathlib import Path
from unicodedata import normalize

from msgspec.structs import replace

from dialogue.core import files
from dialogue.core.errors import DialogueError
from dialogue.core.limits import EMBEDDINGS, NESTING, SPEC_LENGTH
from dialogue.core.names import fold, listed, nearest
from dialogue.language.diagnostics import Diagnostics, Place, Source
from dialogue.language.loading import fingerprints, folders
from dialogue.language.loading.spec import RuleText, Spec
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.parser import parse


def bundled() -> dict[str, Path]:
    """A file whose name starts with _ is not a whole protocol, and is there to be extended."""
    return {path.stem: path for path in sorted(folders.BUNDLED.glob("[!_]*.dlg"), key=lambda path: path.stem)}


def find(protocol: str | PathLike[str]) -> Path:
    """A bundled name wins over a file of that name; `./fatio` or `fatio.dlg` is always a file."""
    library = bundled()
    if isinstance(protocol, str) and fold(protocol) in library:
        return library[fold(protocol)]
    path = Path(protocol)
    if path.is_file() or path.is_fifo() or protocol == "-":
        return path
    raise unknown(protocol)


def unknown(protocol: str | PathLike[str]) -> DialogueError:
    near = nearest(Path(protocol).stem, library := bundled())
    hint = f"Did you mean {listed(near)}?" if near else f"The bundled ones are {listed(library, 'and')}."
    return DialogueError(f"{protocol} is neither a bundled protocol nor a .dlg file. {hint}")


def read(path: Path) -> Source:
    piped = path == Path("-")
    name = "<stdin>" if piped else str(path)
    most_bytes = 4 * (SPEC_LENGTH + 1)  # UTF-8 has up to four a character, and may start with a mark
    try:
        return source(files.decode(path, files.read_bytes(path, most_bytes, piped), "utf-8-sig"), name)
    except files.FileTooLong:
        raise _too_long(name) from None
    except files.WrongEncoding:
        raise DialogueError(f"{path}: a spec must be saved as UTF-8") from None


def source(text: str, name: str) -> Source:
    if len(text) > SPEC_LENGTH:
        raise _too_long(name)
    return Source(name, normalize("NFC", text))


def _too_long(name: str) -> DialogueError:
    return DialogueError(f"{name}: a spec may have at most {SPEC_LENGTH:,} characters")


def gather(
    main: Source,
    path: Path | None,
    diagnostics: Diagnostics,
    root: Path | None = None,
    serial: Iterator[int] | None = None,
) -> Spec:
    """The declarations of a spec, after those of all that it extends, once each and from under any `root`."""
    embeddings = serial or count(1)
    whole = Spec(key=_key(path))
    done: set[Path] = set()

    def include(source: Source, path: Path | None, chain: tuple[Path, ...]) -> None:
        file = parse(source, diagnostics)
        headers = s.only(s.Header, file.declarations)
        if not headers and "protocol" not in file.broken:
            cause = "a spec must say which protocol it is"
            diagnostics.error(Place(source, 0, 0), "header", cause, "Start with `protocol NAME`.")
        for extra in headers[1:]:
            diagnostics.error(extra.place, "header", "a spec has one protocol", "Give this one its own file.")
        parents, embeds = [], {}
        for parent in headers[0].parents if headers else ():
            found = _parent(parent, path, diagnostics, root)
            if found in chain or len(chain) > NESTING:
                cause = f"{parent.text} extends this spec in turn"
                diagnostics.error(parent.place, "cycle", cause, "Move what they share to a third spec.")
            elif found is None:
                whole.broken.add(s.ANY_NAME)
            else:
                parents.append(_key(found))
                if found not in done:
                    done.add(found)
                    include(read(found), found, (*chain, found))
        for embed in s.only(s.Embed, file.declarations):
            name, inner = embed.name, embed.protocol
            if (number := next(embeddings)) > EMBEDDINGS:
                cause = f"this embeds itself, or there are more than {EMBEDDINGS} embedded protocols in all"
                diagnostics.error(inner.place, "limit", cause, "Nesting must come to an end.")
            if number <= EMBEDDINGS and (found := _parent(inner, path, diagnostics, root)):
                embedded = gather(read(found), found, diagnostics, root, embeddings)
                whole.embedded[name.text] = embedded
                whole.files |= embedded.files
                whole.texts |= embedded.texts
                whole.takeovers |= embedded.takeovers
                embeds[name.text] = embedded.key
            else:
                whole.broken.add(s.ANY_NAME)
        key = _key(path)
        whole.files[key] = source
        whole.texts[key] = RuleText(fingerprints.tokens(file.declarations), tuple(parents), embeds)
        whole.takeovers[key] = fingerprints.declared(file.declarations)
        _join(whole, file)

    include(main, path, (path.resolve(),) if path else ())
    return whole


def regather(sources: Iterable[Source], diagnostics: Diagnostics) -> Spec:
    """The same again from the sources that `gather` found, whatever has become of their files."""
    whole = Spec()
    inner: dict[str, list[Source]] = {}
    for source in sources:
        if source.within:
            inner.setdefault(source.within[0], []).append(replace(source, within=source.within[1:]))
        else:
            _join(whole, parse(source, diagnostics))
    whole.embedded = {name: regather(each, diagnostics) for name, each in inner.items()}
    return whole


def sources(spec: Spec) -> list[Source]:
    inner = (
        replace(source, within=(name, *source.within))
        for name, embedded in spec.embedded.items()
        for source in sources(embedded)
    )
    return [*inner, *spec.sources]


def file_under(root: Path | None, path: Path) -> Path | None:
    """The file's real path, if it is one and no link or `..` leads out of the root."""
    real = Path(os.path.realpath(path))
    return real if (root is None or real.is_relative_to(root)) and os.path.isfile(real) else None


def _join(whole: Spec, file: s.File) -> None:
    whole.declarations += file.declarations
    whole.broken |= file.broken
    whole.sources.append(file.source)


def _parent(
    parent: s.Name | s.String, child: Path | None, diagnostics: Diagnostics, root: Path | None
) -> Path | None:
    """A path in quotes; or by name, the file beside the child, and failing that the bundled one."""
    name = parent.text[1:-1] if isinstance(parent, s.String) else f"{parent.text}.dlg"
    if child and (beside := file_under(root, child.parent / name)) and beside != child.resolve():
        return beside
    if isinstance(parent, s.Name) and (ours := file_under(None, folders.BUNDLED / name)):
        return ours
    hint = "Name a bundled protocol or a .dlg file beside this one, or give a path in quotes."
    diagnostics.unknown(parent.place, "protocol", parent.text, bundled(), hint)
    return None


def _key(path: Path | None) -> str:
    """A bundled spec goes by its name, which no other file's key can be."""
    if path is None:
        return ""
    real = path.resolve()
    return real.stem if real.parent == folders.BUNDLED.resolve() else str(real)
