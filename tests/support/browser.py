"""Real headless Chromium, with every error and request noted."""

import os
import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from forestep.report.viewer.server import Viewer

expect.set_options(timeout=20_000)

POLL_SOONER = "const wait = setTimeout; setTimeout = (then, milliseconds) => wait(then, Math.min(milliseconds, 250));"


def find_chromium():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # No name resolves, so that the browser's own services are not reached either.
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        yield browser
        browser.close()


@contextmanager
def serving(*folders):
    with Viewer(folders) as viewer:
        threading.Thread(target=viewer.serve_forever, args=(0.01,), daemon=True).start()
        yield viewer
        viewer.shutdown()


@contextmanager
def visiting(browser, url, view="", **options):
    """On leaving, fails if the page logged an error, opened an alert or asked for anything but its own address."""
    page, problems = browser.new_page(**options), []
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(f"alert: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith((url, "blob:")) or problems.append(request.url))
    page.add_init_script(POLL_SOONER)
    try:
        page.goto(url + view)
        yield page
    finally:
        page.close()
        assert problems == []


def episode_link(report, name, task, repeat=0):
    """An episode's part of an address, as the first release wrote it: its run's number, and its id."""
    for number, run in enumerate(report.runs):
        for outcome in run.outcomes:
            if (run.names[outcome.variant], outcome.task, outcome.repeat) == (name, str(task), repeat):
                return f"{number}/{outcome.id}"
    raise LookupError(f"{name} has not run task {task}.")
