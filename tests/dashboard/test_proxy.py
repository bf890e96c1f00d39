"""The manual's recipe for a public demo, behind a real nginx with TLS and a path prefix."""

import re
import socket
import subprocess
from contextlib import contextmanager

import pytest
from driving import FUNDUS_APP, SECRET, Explore, serving
from support import RETINA, write

from fundus_core.locations import ROOT
from fundus_core.photos.read import read_photograph

RECIPE = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)[1]
pytestmark = pytest.mark.long


@contextmanager
def nginx(folder, port, upstream, host):
    key, certificate = folder / "demo.key", folder / "demo.crt"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=demo.localhost -keyout {key} -out {certificate}"
    subprocess.run(["openssl", *request.split()], check=True, capture_output=True)
    server = RECIPE.replace("listen 443", f"listen 127.0.0.1:{port}").replace("8501", upstream)
    server = server.replace("/etc/ssl", str(folder)).replace("$host", host)
    paths = "".join(
        f"{x}_temp_path {folder}/{x};" for x in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    config = write(folder / "nginx.conf", f"{main} http {{ access_log off; {paths} {server} }}")
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", config]) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.mark.parametrize(("host", "flags"), [("$host", []), ("inner-7", ["--public"])])
def test_the_demo_works_through_the_proxy(browser, tmp_path, host, flags):
    """A host's own proxy may send the name of an inner machine as the Host."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"https://demo.localhost:{port}/fundus/"
    write(tmp_path / "photos/PRIVATE.jpg", RETINA.read_bytes())
    command = [*FUNDUS_APP, "--serve-as", url, "--data", tmp_path / "photos", *flags]
    with (
        serving(command) as server,
        nginx(tmp_path, port, server.url.split(":")[2].strip("/"), host),
    ):
        assert {x.laddr.ip for x in server.process.net_connections()} == {"127.0.0.1"}
        secret = None if flags else SECRET
        page = Explore(browser, f"{url}?method=gradcam", secret=secret, ignore_https_errors=True)
        page.shows("Photograph 1", "Grad-CAM")
        page.upload(write(tmp_path / "mine.png", read_photograph(RETINA).pixels))
        page.shows("Upload")
        page.page.reload()
        page.shows("Upload")
        assert page.download("Figure (PNG)").read_bytes().startswith(b"\x89PNG")
        page.go_to("Models")
        page.says("together find")
        assert page.page.url.startswith(f"{url}Models")
        assert "PRIVATE" not in page.page.content()
        assert {
            (x["path"], x["secure"]) for x in page.context.cookies() if "fundus" in x["name"]
        } == {("/fundus", True)}
        assert [x for x in page.requested if not x.startswith((url, "blob:"))] == []
        assert page.script_errors == []
        page.context.close()
