"""Private servers on loopback, and a FastCGI client, for the tests of the hosts."""

import http.client
import os
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cluster import free_port, wait_for

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ZLIFE_BUILD", ROOT / "build")).resolve()
BEGIN, ABORT, END, PARAMS, STDIN, STDOUT, STDERR, GET_VALUES, VALUES, UNKNOWN_TYPE = 1, 2, 3, 4, 5, 6, 7, 9, 10, 11
NGINX = """
daemon off; pid {folder}/nginx.pid; error_log {folder}/nginx.log; {user}
events {{ }}
http {{
    access_log off; client_max_body_size 0;
    client_body_temp_path {folder}/body; fastcgi_temp_path {folder}/fastcgi; proxy_temp_path {folder}/proxy;
    uwsgi_temp_path {folder}/uwsgi; scgi_temp_path {folder}/scgi;
    upstream pool {{ server {address}; keepalive 8; }}
    server {{
        listen 127.0.0.1:{port}; root {folder};
        location / {{
            include /etc/nginx/fastcgi.conf;
            fastcgi_pass pool; fastcgi_keep_conn {keeps}; fastcgi_next_upstream off;
        }}
    }}
}}
"""


def record(kind: int, content: bytes = b"", request: int = 1, padding: int = 0) -> bytes:
    return struct.pack(">BBHHBx", 1, kind, request, len(content), padding) + content + bytes(padding)


def pairs(items: dict[str, str]) -> bytes:
    def length(text: bytes) -> bytes:
        return bytes([len(text)]) if len(text) < 128 else struct.pack(">I", len(text) | 1 << 31)

    encoded = [(name.encode(), value.encode()) for name, value in items.items()]
    return b"".join(length(name) + length(value) + name + value for name, value in encoded)


def begin(keeps: bool = False, role: int = 1, request: int = 1) -> bytes:
    return record(BEGIN, struct.pack(">HB5x", role, keeps), request)


def read_record(connection: socket.socket) -> tuple[int, bytes]:
    """The kind is 0 once the other side has closed."""
    try:
        header = connection.recv(8, socket.MSG_WAITALL)
    except ConnectionResetError:
        header = b""
    if not header:
        return 0, b""
    _, kind, _, length, padding = struct.unpack(">BBHHBx", header)
    content = b""
    while len(content) < length + padding and (piece := connection.recv(length + padding - len(content))):
        content += piece
    return kind, content[:length]


@dataclass
class Reply:
    head: str
    body: str
    errors: str
    is_complete: bool


def read_reply(connection: socket.socket) -> Reply:
    streams = {STDOUT: b"", STDERR: b""}
    while (found := read_record(connection))[0] in streams:
        streams[found[0]] += found[1]
    head, _, body = streams[STDOUT].decode().partition("\r\n\r\n")
    return Reply(head, body, streams[STDERR].decode(), found[0] == END)


def fetch(port: int, path: str, body: bytes | None = None, **headers: str) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, named)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


class Case(unittest.TestCase):
    """Has a folder that any user may read, and stops what it starts."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="zlife-hosts-")))
        self.folder.chmod(0o755)

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def read(self, name: str) -> str:
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def run_program(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, input="", capture_output=True, text=True, timeout=300)

    def output(self, *command: str | Path) -> str:
        done = self.run_program(*command)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def start(self, *command: str | Path, stdin: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(command, cwd=self.folder, stdin=stdin)
        self.addCleanup(process.wait, 30)
        self.addCleanup(process.terminate)
        return process

    def eventually(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 20
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.read("fpm.log"))
            time.sleep(0.02)

    def connect(self, name: str = "www") -> socket.socket:
        connection = self.enterContext(socket.socket(socket.AF_UNIX))
        connection.settimeout(60)
        connection.connect(str(self.folder / f"{name}.sock"))
        return connection

    def variables(self, url: str) -> dict[str, str]:
        path, _, query = url.partition("?")
        return {"REQUEST_METHOD": "GET", "SCRIPT_NAME": path, "SCRIPT_FILENAME": f"{self.folder}{path}",
                "QUERY_STRING": query, "REQUEST_URI": url, "DOCUMENT_ROOT": str(self.folder)}

    def request(self, url: str, keeps: bool = False, **more: str) -> bytes:
        return begin(keeps) + record(PARAMS, pairs(self.variables(url) | more)) + record(PARAMS) + record(STDIN)

    def send(self, url: str, pool: str = "www", **more: str) -> socket.socket:
        connection = self.connect(pool)
        connection.sendall(self.request(url, False, **more))
        return connection

    def ask(self, url: str, pool: str = "www", **more: str) -> Reply:
        with self.send(url, pool, **more) as connection:
            return read_reply(connection)

    def nginx(self, address: str, keeps: bool = False) -> int:
        port = free_port()
        text = NGINX.format(folder=self.folder, address=address, port=port, keeps="on" if keeps else "off",
                            user="user root;" if os.geteuid() == 0 else "")
        self.start("/usr/sbin/nginx", "-e", self.folder / "nginx.log", "-c", self.write("nginx.conf", text))
        wait_for(port)
        return port
