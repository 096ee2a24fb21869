"""Starts database servers on loopback, for the tests and the benchmark."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PASSWORD = "s3cr3t-Pw"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, is_ready):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while subprocess.run(is_ready, capture_output=True, check=False).returncode != 0:
                assert server.poll() is None, f"{command} ended"
                assert time.monotonic() < deadline, f"{command} did not start"
                time.sleep(0.1)
            yield
        finally:
            server.send_signal(2 if "postgres" in command else 15)


@contextlib.contextmanager
def postgres():
    """Gives a URL. PostgreSQL refuses to run as root, so root runs it in a namespace in which it is another user."""
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.getuid() == 0 else []
    with tempfile.TemporaryDirectory() as folder:
        port, data, password = free_port(), f"{folder}/data", Path(folder) / "password"
        password.write_text(PASSWORD)
        create = ["initdb", data, "-U", "me", f"--pwfile={password}", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(as_user + create, check=True, capture_output=True)
        url = f"postgres://me:{PASSWORD}@127.0.0.1:{port}/postgres"
        command = ["postgres", "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", "", "-F", "-c", "max_wal_size=8GB"]
        with running(as_user + command, ["psql", url, "-c", "select"]):
            yield url


@contextlib.contextmanager
def mysql(programs):
    """Gives a URL, and the words that start the client."""
    folder, port = tempfile.mkdtemp(), free_port()
    try:
        server = [
            programs / "mysqld",
            "--no-defaults",
            f"--datadir={folder}/data",
            *(["--user=root"] if os.getuid() == 0 else []),
        ]
        subprocess.run([*server, "--initialize-insecure"], check=True, capture_output=True)
        server += [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket", "--mysqlx=0", "--skip-log-bin"]
        client = [programs / "mysql", "--no-defaults", "-uroot", f"--socket={folder}/socket", "--default-character-set=utf8mb4"]
        with running(server, [*client, "-e", "select 1"]):
            grant = f"create database shop; create user me identified by '{PASSWORD}'; grant all on shop.* to me"
            subprocess.run([*client, "-e", grant], check=True)
            yield f"mysql://me:{PASSWORD}@127.0.0.1:{port}/shop", [*client, "-NB", "shop"]
    finally:
        shutil.rmtree(folder)
