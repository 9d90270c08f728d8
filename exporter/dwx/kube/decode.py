"""JSON to slim objects. Only the fields in use are decoded; one that cannot be read spoils no other."""

import json
import sys
import types
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any, Generic, NamedTuple, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec.structs import force_setattr

from dwx.model.objects import Kind, Object, OwnerReference, Slim
from dwx.model.pod import POD, WirePod
from dwx.model.quantity import UNREADABLE, Quantity, parse_quantity

Item = TypeVar("Item")

# Network plugins and injectors hang kilobytes of annotations on every pod.
_POD_ANNOTATIONS = ("dwx/", "hyperplane.dev/", "hub.jupyter.org/", "kueue.x-k8s.io/", "argocd.argoproj.io/")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_LONGEST_ANNOTATION = 4096
_LEFT_OUT = object()


class _ListMetadata(Slim, frozen=True):
    resource_version: str = ""
    next_page: str = msgspec.field(default="", name="continue")


class _List(msgspec.Struct, Generic[Item]):
    items: list[Item] | None
    metadata: _ListMetadata = _ListMetadata()


class Page(NamedTuple):
    objects: list[Object]
    resource_version: str
    next_page: str


class Reader:
    """Decodes the objects of one kind."""

    def __init__(self, kind: Kind[Object], annotation_keys: Iterable[str] = ()) -> None:
        self._kind = kind
        self._schema: type[Any] = WirePod if kind is POD else kind.schema
        self._one = _decoder(self._schema)
        self._page = _decoder(_List[self._schema])  # type: ignore[name-defined]
        self._pod_annotations = (*_POD_ANNOTATIONS, *annotation_keys)

    def page(self, data: bytes) -> Page:
        try:
            page = self._page(data)
            objects = [self._finish(item, ()) for item in page.items or ()]
        except (msgspec.ValidationError, UnicodeDecodeError):
            page = _decoder(_List[msgspec.Raw])(data)
            objects = [self.one(item)[0] for item in page.items or ()]
        named = [obj for obj in objects if obj.metadata.name]
        return Page(named, page.metadata.resource_version, page.metadata.next_page)

    def one(self, data: bytes | msgspec.Raw) -> tuple[Object, str]:
        """The object and its resourceVersion."""
        problems: list[str] = []
        try:
            item = self._one(data)
        except (msgspec.ValidationError, UnicodeDecodeError):
            item = self._salvaged(json.loads(bytes(data).decode(errors="replace")), problems)
        version = item.metadata.resource_version
        return self._finish(item, problems), version

    def convert(self, document: dict[str, Any]) -> Object:
        problems: list[str] = []
        return self._finish(self._salvaged(document, problems), problems)

    def _salvaged(self, document: Any, problems: list[str]) -> Any:
        readable = _salvage(document, self._schema, "", problems)
        return msgspec.convert({} if readable is _LEFT_OUT else readable, self._schema, dec_hook=_quantity)

    def _finish(self, item: Any, problems: Iterable[str]) -> Object:
        is_pod = self._kind is POD
        obj: Object = item.slim() if is_pod else item
        metadata = obj.metadata
        if annotations := metadata.annotations:
            if is_pod:
                kept = tuple(
                    pair for pair in annotations.items() if pair[0].startswith(self._pod_annotations)
                )
            else:
                annotations.pop(_LAST_APPLIED, None)
                kept = tuple(pair for pair in annotations.items() if len(pair[1]) <= _LONGEST_ANNOTATION)
            force_setattr(metadata, "annotations", _shared(kept))
        force_setattr(metadata, "labels", _shared(tuple(metadata.labels.items())))
        force_setattr(metadata, "owner_references", _shared_owners(metadata.owner_references))
        force_setattr(metadata, "namespace", sys.intern(metadata.namespace))
        # Without its version, an object that changed only in unread fields equals its former self.
        force_setattr(metadata, "resource_version", "")
        force_setattr(obj, "_kind", self._kind)
        if problems:
            force_setattr(obj, "problems", tuple(problems))
        return obj


@lru_cache(maxsize=4096)
def _shared(pairs: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """The pods of one workload mostly carry the same labels; they can share one mapping."""
    return {sys.intern(key): sys.intern(value) for key, value in pairs}


@lru_cache(maxsize=4096)
def _shared_owners(owners: tuple[OwnerReference, ...]) -> tuple[OwnerReference, ...]:
    return owners


def _quantity(type_: type, value: Any) -> Quantity:
    return UNREADABLE if value is UNREADABLE else parse_quantity(value)


@cache
def _decoder(schema: Any) -> Callable[[bytes | msgspec.Raw], Any]:
    return msgspec.json.Decoder(schema, dec_hook=_quantity).decode


def _salvage(value: Any, schema: Any, path: str, problems: list[str]) -> Any:
    """The value without the parts that do not fit the schema, which are named in `problems`."""
    try:
        msgspec.convert(value, schema, dec_hook=_quantity)
        return value
    except (msgspec.ValidationError, UnicodeError) as error:
        fault = str(error).partition(" - at ")[0]
    if value is None:  # Go writes null for what is empty.
        return _LEFT_OUT
    if get_origin(schema) in (Union, types.UnionType):
        schema = get_args(schema)[0]
    if isinstance(value, list) and get_origin(schema) is tuple:
        items = (
            _salvage(item, get_args(schema)[0], f"{path}[{i}]", problems) for i, item in enumerate(value)
        )
        return [item for item in items if item is not _LEFT_OUT]
    if isinstance(value, dict) and (schemas := _field_schemas(schema, value)) is not None:
        prefix = f"{path}." if path else ""
        fields = {
            key: _salvage(value[key], each, f"{prefix}{key}", problems) for key, each in schemas.items()
        }
        return {str(key): item for key, item in fields.items() if item is not _LEFT_OUT}
    problems.append(f"{path or 'everything'} ({fault.replace('`', '')})")
    return UNREADABLE if schema is Quantity else _LEFT_OUT


def _field_schemas(schema: Any, value: dict[Any, Any]) -> dict[Any, Any] | None:
    if get_origin(schema) is dict:
        return dict.fromkeys(value, get_args(schema)[1])
    if isinstance(schema, type) and issubclass(schema, msgspec.Struct):
        return {field.encode_name: field.type for field in _fields(schema) if field.encode_name in value}
    return None


_fields = cache(msgspec.structs.fields)
