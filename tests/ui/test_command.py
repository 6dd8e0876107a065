import os
import signal

import httpx
import pytest

from support.agents import install, is_held, trial_folders
from support.cli import finish, wait_until


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_ending_the_app_stops_its_arena_and_stores_it(cli, manifest, machine, signals, number):
    (signals / "hold").touch()
    window, terminal = os.openpty()
    process = cli.start("ui", "--port", 0, "--no-open", stderr=terminal)
    os.close(terminal)
    address = process.stdout.readline().strip()
    origin = address.partition("/?token=")[0]
    with httpx.Client(base_url=origin, headers={"Origin": origin}, follow_redirects=True, timeout=60) as client:
        assert client.get(address).status_code == 200
        preview = client.post("/benchmarks/preview", data={"manifest": str(manifest), "left": "lean", "right": "full"})
        client.post(f"{preview.url}/start")
    wait_until(lambda: is_held(signals))
    if number == signal.SIGHUP:  # The command turns it into SIGTERM.
        os.close(window)
        process.send_signal(number)
    process.send_signal(number)
    assert finish(process).code == 0
    if number == signal.SIGINT:
        assert b"Traceback" not in os.read(window, 100_000)
        os.close(window)
    assert [it["status"] for it in cli.json("runs")] == ["stopped"] and not trial_folders(machine)


@pytest.mark.slow
def test_it_opens_a_browser_without_showing_it_the_lasting_token(cli, machine, tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    install(machine, "browser", f'echo "$1" > {opened}')
    monkeypatch.setenv("BROWSER", "browser")
    printed = cli.start("ui", "--port", 0).stdout.readline().strip()
    wait_until(lambda: opened.exists() and opened.read_text())
    address = opened.read_text().strip()
    assert address != printed
    with httpx.Client(follow_redirects=True, timeout=60) as client:
        assert "No runs yet" in client.get(address).text
