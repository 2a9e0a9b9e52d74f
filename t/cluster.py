"""Two servers behind mod_proxy_balancer share one Redis: a visitor stays logged in when one of them stops."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from servers import redis

PAGE = """<?php
session_start();
if (isset($_GET['user'])) $_SESSION['user'] = $_GET['user'];
echo $_SESSION['user'] ?? 'nobody', ' ', getenv('NODE');
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(port: int) -> None:
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


@contextmanager
def httpd(program: Path, folder: Path, modules: list[str], directives: list[str]) -> Iterator[int]:
    port = free_port()
    library = subprocess.check_output(["apxs", "-q", "LIBEXECDIR"], text=True).strip()
    lines = [f"LoadModule {name}_module {library}/mod_{name}.so" for name in ["mpm_event", "authz_core", *modules]]
    lines += [f"Listen 127.0.0.1:{port}", "ServerName localhost", f"DefaultRuntimeDir {folder}"]
    lines += [f"PidFile {folder}/{port}.pid", f"ErrorLog {folder}/{port}.log", f"DocumentRoot {folder}"]
    lines += ["User www-data", "Group www-data"] if os.geteuid() == 0 else []
    (folder / f"{port}.conf").write_text("\n".join([*lines, *directives, ""]))
    command = [str(program), "-DFOREGROUND", "-f", f"{folder}/{port}.conf"]
    with subprocess.Popen(command, start_new_session=True) as server:
        try:
            wait_for(port)
            yield port
        finally:
            server.terminate()


def site(folder: Path, name: str, store: str) -> list[str]:
    return [
        f"LoadModule zlife_module {folder}/mod_zlife.so",
        f"PHPIniDir {folder}",
        "SetHandler application/x-httpd-php",
        f"SetEnv NODE {name}",
        "php_value session.save_handler redis",
        f"php_value session.save_path unix://{store}",
    ]


def visit(build: Path, program: Path) -> list[str]:
    """The answers to a log-in, to a visit once that server has stopped, and to a stranger."""
    with tempfile.TemporaryDirectory(prefix="zlife-cluster-") as name, ExitStack() as stack, ExitStack() as first:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copy(build / "mod_zlife.so", folder)
        shutil.copytree(build / "ext", folder / "ext")
        (folder / "index.php").write_text(PAGE)
        (folder / "php.ini").write_text("redis.session.locking_enabled = 1\n")
        store = stack.enter_context(redis(name))
        os.chmod(store, 0o777)
        one = first.enter_context(httpd(program, folder, ["env"], site(folder, "one", store)))
        two = stack.enter_context(httpd(program, folder, ["env"], site(folder, "two", store)))
        members = [f"BalancerMember http://127.0.0.1:{one}", f"BalancerMember http://127.0.0.1:{two} status=+H"]
        proxy = ["<Proxy balancer://site>", *members, "</Proxy>", "ProxyPass / balancer://site/"]
        modules = ["slotmem_shm", "proxy", "proxy_http", "proxy_balancer", "lbmethod_byrequests"]
        url = f"http://127.0.0.1:{stack.enter_context(httpd(program, folder, modules, proxy))}/index.php"
        direct = urllib.request.ProxyHandler({})
        visitor = urllib.request.build_opener(direct, urllib.request.HTTPCookieProcessor())
        answers = [visitor.open(f"{url}?user=ada", timeout=30).read().decode()]
        first.close()
        for client in visitor, urllib.request.build_opener(direct):
            answers.append(client.open(url, timeout=30).read().decode())
    return answers
