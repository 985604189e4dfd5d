"""A Chromium that can reach one loopback server and nothing else, for screenshots, tests and benchmarks."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def find_chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serve(folder):
    """Serve a folder on loopback, and give its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def open_page(browser, server, path, width=1400, scheme="light"):
    """Give a loaded page and a list that collects its script errors, missing files and outside requests."""
    faults = []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    with browser.new_context(viewport={"width": width, "height": 1000}, color_scheme=scheme) as context:
        context.route(lambda url: not url.startswith(server), refuse)
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on(
            "response", lambda reply: reply.status >= 400 and faults.append(f"{reply.status}: {reply.url}")
        )
        page.goto(server + path)
        page.evaluate("window.MathJax?.startup?.promise")
        yield page, faults


def drag_across(page, start, end):
    """Drag between two pixels of the page's draggable aligned face, and then move the free mouse away."""
    picture = page.locator("svg[data-stops]")
    picture.hover()
    box = picture.bounding_box()
    start, end = (
        (box["x"] + box["width"] * x / 128, box["y"] + box["height"] * y / 128) for x, y in (start, end)
    )
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()
    page.mouse.move(*start, steps=2)


@contextmanager
def jupyterlab():
    """Run `make lab` on a copy of the chapters, which autosave may change. Give its address and token."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "notebooks", Path(folder, "notebooks"))
        options = f"--no-browser --ip=127.0.0.1 --port={port} --port-retries=0 --notebook-dir={folder}"
        private = dict.fromkeys(["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"], folder)
        make = subprocess.Popen(
            ["make", "lab", f"OPTIONS={options} --expose-app-in-browser"],
            cwd=ROOT,
            env={**os.environ, **private, "JUPYTER_TOKEN": token},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        try:
            if not any("is running at" in line for line in make.stderr):
                raise RuntimeError("`make lab` ended before JupyterLab was running.")
            threading.Thread(target=make.stderr.read, daemon=True).start()
            yield f"http://127.0.0.1:{port}/", token
        finally:
            with suppress(ProcessLookupError):
                os.killpg(make.pid, signal.SIGTERM)
            make.wait()


@contextmanager
def run_chapter(browser, lab, name):
    """Open a chapter in JupyterLab and run all its cells. Give the page and its faults."""
    server, token = lab
    with open_page(browser, server, f"lab/tree/notebooks/{name}.py?reset&token={token}") as (page, faults):
        context = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        page.wait_for_function(f"{context}?.kernelDisplayStatus == 'idle'")
        # Lab draws only the cells in view, so the window is made as tall as any chapter.
        page.set_viewport_size({"width": 1400, "height": 16000})
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")
        yield page, faults
        page.evaluate(f"{context}.shutdown()")
