"""Private servers for the script tests. Each listens only on a socket in a temporary folder, or on loopback."""

import getpass
import glob
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

QUIET = subprocess.DEVNULL
FTP_SERVER = """
import os, sys
from pyftpdlib import authorizers, handlers, servers
folder = sys.argv[1]
handler = handlers.TLS_FTPHandler
handler.certfile = folder + "/key.pem"
handler.auth_failed_timeout = 0
handler.authorizer = authorizers.DummyAuthorizer()
handler.authorizer.add_user("ada", "p@ss", folder + "/files", perm="elradfmwMT")
server = servers.MultiprocessFTPServer(("127.0.0.1", 0), handler)  # One shared loop loses connections.
os.symlink(str(server.address[1]), folder + "/port")
server.serve_forever()
"""


@contextmanager
def running(command: list[str], is_ready: list[str]) -> Iterator[None]:
    with subprocess.Popen(command, stdout=QUIET, stderr=QUIET, cwd="/") as server:
        try:
            deadline = time.monotonic() + 60
            while server.poll() is None and time.monotonic() < deadline:
                if subprocess.run(is_ready, stdout=QUIET, stderr=QUIET).returncode == 0:
                    break
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


@contextmanager
def mariadb(folder: str) -> Iterator[str]:
    options = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
    set_up = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db"]
    subprocess.run(set_up, stdout=QUIET, stderr=QUIET, check=True)
    socket = f"{folder}/socket"
    options += [f"--socket={socket}", "--skip-networking", f"--user={getpass.getuser()}"]
    key, certificate = f"{folder}/key.pem", f"{folder}/certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], stderr=QUIET, check=True)
    options += [f"--ssl-key={key}", f"--ssl-cert={certificate}", f"--ssl-ca={certificate}"]
    with running(["/usr/sbin/mariadbd", *options], ["test", "-S", socket]):
        yield socket


@contextmanager
def postgresql(folder: str) -> Iterator[str]:
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"))
    user = []
    if os.geteuid() == 0:  # It refuses to run as root.
        shutil.chown(folder, "postgres")
        user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
    set_up = [*user, f"{programs}/initdb", "-D", f"{folder}/data", "-U", "postgres", "-A", "trust", "--no-sync"]
    subprocess.run([*set_up, "--locale=C", "-E", "UTF8"], stdout=QUIET, cwd="/", check=True)
    command = [*user, f"{programs}/postgres", "-D", f"{folder}/data", "-F", "-h", "", "-k", folder]
    with running(command, [f"{programs}/pg_isready", "-h", folder]):
        yield folder


@contextmanager
def redis(folder: str) -> Iterator[str]:
    socket = f"{folder}/socket"
    with running(["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""], ["test", "-S", socket]):
        yield socket


@contextmanager
def ftp(folder: str) -> Iterator[str]:
    os.mkdir(f"{folder}/files")
    key = f"{folder}/key.pem"
    set_up = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*set_up, "-keyout", key, "-out", key], stderr=QUIET, check=True)
    with running(["/usr/bin/python3", "-c", FTP_SERVER, folder], ["test", "-L", f"{folder}/port"]):
        yield os.readlink(f"{folder}/port")


@contextmanager
def servers_for(areas: set[str]) -> Iterator[None]:
    """The scripts of the folder AREA find their server in ZLIFE_TEST_AREA."""
    with ExitStack() as stack:
        for area, start in {"mysql": mariadb, "pgsql": postgresql, "redis": redis, "ftp": ftp}.items():
            if area in areas:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=f"zlife-{area}-"))
                os.environ[f"ZLIFE_TEST_{area.upper()}"] = stack.enter_context(start(folder))
        yield
