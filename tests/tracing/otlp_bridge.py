"""Forward OTLP/HTTP protobuf traces to the Thrift collector of a Jaeger older than 1.35. For tests.

usage: otlp_bridge.py LISTEN_PORT JAEGER_COLLECTOR_HTTP_PORT   (both on 127.0.0.1)
needs: pip install opentelemetry-proto
"""

import gzip
import struct
import sys
import urllib.request
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
)

BOOL, DOUBLE, I32, I64, STRING, STRUCT, LIST = 2, 4, 8, 10, 11, 12, 15
STOP = b"\0"
SPAN_KINDS = ["internal", "internal", "server", "client", "producer", "consumer"]


def field(kind: int, number: int, body: bytes) -> bytes:
    return struct.pack(">bh", kind, number) + body


def string(number: int, text: str) -> bytes:
    data = text.encode()
    return field(STRING, number, struct.pack(">i", len(data)) + data)


def i32(number: int, value: int) -> bytes:
    return field(I32, number, struct.pack(">i", value))


def i64(number: int, value: int) -> bytes:
    return field(I64, number, struct.pack(">q", value))


def ident(number: int, raw: bytes) -> bytes:
    return field(I64, number, raw or bytes(8))


def structs(number: int, items: list[bytes]) -> bytes:
    return field(
        LIST,
        number,
        struct.pack(">bi", STRUCT, len(items)) + b"".join(i + STOP for i in items),
    )


def tag(key: str, value: object) -> bytes:
    if isinstance(value, bool):
        return string(1, key) + i32(2, 2) + field(BOOL, 5, bytes([value]))
    if isinstance(value, int):
        return string(1, key) + i32(2, 3) + i64(6, value)
    if isinstance(value, float):
        return string(1, key) + i32(2, 1) + field(DOUBLE, 4, struct.pack(">d", value))
    return string(1, key) + i32(2, 0) + string(3, str(value))


def plain(value: Any) -> object:
    which = value.WhichOneof("value")
    if which == "array_value":
        return [plain(v) for v in value.array_value.values]
    return getattr(value, which) if which else ""


def tags(attributes: Iterable[Any]) -> list[bytes]:
    return [tag(a.key, plain(a.value)) for a in attributes]


def span(s: Any) -> bytes:
    own = [*tags(s.attributes), tag("span.kind", SPAN_KINDS[s.kind])]
    if s.status.code == 2:
        own += [tag("error", True), tag("otel.status_description", s.status.message)]
    refs = [(0, s.trace_id, s.parent_span_id)] if s.parent_span_id else []
    refs += [(1, link.trace_id, link.span_id) for link in s.links]
    logs = [
        i64(1, e.time_unix_nano // 1000) + structs(2, [tag("event", e.name), *tags(e.attributes)])
        for e in s.events
    ]
    return b"".join(
        [
            ident(1, s.trace_id[8:]),
            ident(2, s.trace_id[:8]),
            ident(3, s.span_id),
            ident(4, s.parent_span_id),
            string(5, s.name),
            structs(
                6,
                [
                    i32(1, kind) + ident(2, t[8:]) + ident(3, t[:8]) + ident(4, sid)
                    for kind, t, sid in refs
                ],
            ),
            i32(7, 1),
            i64(8, s.start_time_unix_nano // 1000),
            i64(9, (s.end_time_unix_nano - s.start_time_unix_nano) // 1000),
            structs(10, own),
            structs(11, logs),
        ]
    )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        for group in ExportTraceServiceRequest.FromString(body).resource_spans:
            resource = {a.key: plain(a.value) for a in group.resource.attributes}
            name = str(resource.pop("service.name", "unknown"))
            process = string(1, name) + structs(2, [tag(k, v) for k, v in resource.items()])
            spans = [span(s) for scope in group.scope_spans for s in scope.spans]
            batch = field(STRUCT, 1, process + STOP) + structs(2, spans) + STOP
            url = f"http://127.0.0.1:{sys.argv[2]}/api/traces"
            urllib.request.urlopen(
                urllib.request.Request(url, batch, {"Content-Type": "application/x-thrift"}),
                timeout=5,
            )
        self.send_response(200)
        self.send_header("Content-Type", "application/x-protobuf")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
