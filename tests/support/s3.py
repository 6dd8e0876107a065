"""MinIO on loopback, for the tests and the benchmark of sharing runs."""

import contextlib
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

BUCKET = "team"
KEY, SECRET = "made-up-key", "made-up-secret-0123456789"


class S3Server:
    def __init__(self, folder: Path, program="minio"):
        self._folder, self._program = folder, program
        (folder / "data" / BUCKET).mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.variables = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        """With these, a client talks to this server and to nothing else."""

    def start(self):
        quiet = dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        login = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET}
        with (log := self._folder / "log.txt").open("a") as output:
            self._process = subprocess.Popen(
                [self._program, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self._folder / "data"],
                env={"PATH": os.environ["PATH"], "HOME": str(self._folder)} | quiet | login,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 60
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"MinIO did not start: {log.read_text()}")
            time.sleep(0.05)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _is_ready(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), direct.open(f"http://127.0.0.1:{self.port}/minio/health/cluster", timeout=5):
            return True
        return False
