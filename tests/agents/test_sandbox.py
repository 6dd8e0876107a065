"""With no flag, commands see the programs that they need, and nothing else of the user's."""

import json
import shutil
import sys

import pytest

import worthit
from support.agents import git, install, processes_running, sh, task
from worthit.processes.sandbox import View


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def passes(repository, verify):
    """Whether a command succeeds in a trial's sandbox."""
    [checked] = worthit.bench_validate(repository.manifest(task("a", verify=verify))).tasks
    return checked.flaw == "passes-before"


@pytest.fixture
def on_path(monkeypatch, machine):
    return lambda *folders: monkeypatch.setenv("PATH", ":".join(map(str, [*folders, machine / "bin"])))


def test_without_a_sandbox_every_command_is_refused_unless_it_is_allowed(cli, repository, unsandboxed, tmp_path):
    manifest = ["--tasks", repository.manifest(task("a", verify=f"touch {tmp_path}/ran; false"))]
    repository.write({"AGENTS.md": "## One\n\n## Two\n"})
    for command in (
        ["run", *manifest, "--yes"],
        ["run", *manifest, "--yes", "--sandbox"],
        ["arena", *manifest, "--yes", "--left", "bare", "--right", "current"],
        ["ablate", *manifest, "--yes"],
        ["validate", *manifest],
        ["mine", "--repo", repository.folder, "--test", "true"],
    ):
        said = cli("bench", *command, code=2).words
        assert "The sandbox can read" not in said and "apt install bubblewrap" in said and "--allow-unsandboxed" in said
    assert not (tmp_path / "ran").exists()
    cli("bench", "validate", *manifest, unsandboxed)
    assert (tmp_path / "ran").exists()


def test_allowing_a_run_without_a_sandbox_does_not_turn_off_one_that_works(cli, repository, tmp_path):
    manifest = repository.manifest(task("a", verify=f"cat {repository.folder}/README.md"))
    assert cli.json("bench", "validate", "--tasks", manifest, "--allow-unsandboxed")["valid"]


def test_toolchains_in_the_home_work_and_the_rest_of_it_is_hidden(home, repository, machine, on_path):
    user = machine / "home"
    script(user / ".pyenv/versions/9/bin/lang", "#!/bin/sh\n")
    script(user / ".pyenv/shims/lang", f"#!/bin/sh\nexec {user}/.pyenv/versions/9/bin/lang")
    node = user / ".nvm/versions/node/v9"
    script(node / "lib/node_modules/dependency/index", "")
    script(node / "lib/node_modules/tool/bin/cli", f"#!/bin/sh\ncat {node}/lib/node_modules/dependency/index")
    (node / "bin").mkdir()
    (node / "bin/tool").symlink_to("../lib/node_modules/tool/bin/cli")
    script(user / ".rustup/toolchains/stable/cargo", "#!/bin/sh\n")
    script(user / ".cargo/bin/cargo", '#!/bin/sh\nexec "$RUSTUP_HOME/toolchains/stable/cargo"')
    jdk = user / ".sdkman/java/21"
    for name in ("lib/modules", "conf/security"):
        script(jdk / name, "")
    script(jdk / "bin/java", f"#!/bin/sh\ncat {jdk}/conf/security")
    (user / ".sdkman/java/current").symlink_to("21")
    script(user / ".local/share/agent/versions/1", "#!/bin/sh\n")
    shutil.copy("/bin/sh", script(user / "tools/interpreter", ""))
    script(user / ".local/bin/helper", f"#!{user}/tools/interpreter\n")
    (user / ".local/bin/agent").symlink_to(user / ".local/share/agent/versions/1")
    private = [".cargo/credentials.toml", ".local/share/keyrings/login", ".ssh/id", "notes", "tools/notes"]
    private += [".pyenv/versions/9/envs/work/etc/conda/activate.d/keys.sh", ".nvm/versions/node/v9/etc/npmrc"]
    private = [script(user / name, "") for name in private]
    bins = [".pyenv/shims", ".cargo/bin", ".sdkman/java/current/bin", ".local/bin", ""]
    on_path(node / "bin", *(user / name for name in bins))

    activate = script(user / ".pyenv/versions/9/bin/activate", "export KEY=PRIVATE")

    assert passes(repository, f"! grep PRIVATE {activate} && lang && tool && cargo && java && agent && helper")
    assert passes(repository, " && ".join(f"! test -e {path}" for path in private) + f" && ! touch {node}/bin/new")


def test_the_checkout_stays_hidden_though_it_is_on_the_path_or_installed(home, repository, machine, on_path, tmp_path):
    described = {"package.json": '{"name": "@acme/shop"}', "pyproject.toml": '[project]\nname = "Acme.Shop"'}
    repository.commit({"src/shop/__init__.py": "", "src/other.py": "", **described})
    script(repository.folder / "bin/shop", "#!/bin/sh\n")
    git(repository.folder, "worktree", "add", "--quiet", machine / "bin" / "other-tree")
    prefix = machine / "home" / "prefix"
    copies = [prefix / "lib/python3.9/site-packages/shop/__init__.py", prefix / "lib/node_modules/@acme/shop/index.js"]
    others = [prefix / "lib/python3.9/site-packages/other/__init__.py", prefix / "bin/tool"]
    site = prefix / "lib/python3.9/site-packages"
    modules = ["shop/__init__.py", "acme/cart/__init__.py", "till.py"]
    script(site / "acme_shop-1.dist-info/RECORD", "".join(f"{name},,\n" for name in modules))
    copies += [site / name for name in (*modules[1:], "__pycache__/till.cpython-39.pyc")]
    others += [site / "acme/theirs/__init__.py", site / "other.py"]
    for path in (*copies, *others):
        script(path, "")
    (prefix / "lib64").symlink_to("lib")
    on_path(repository.folder / "bin", repository.folder, prefix / "bin")
    hidden = [*copies, prefix / "lib64/python3.9/site-packages/shop/__init__.py", machine / "bin/other-tree/README.md"]
    hidden += [repository.folder / name for name in ("bin/shop", ".git", "src")]

    assert passes(
        repository, " && ".join([*(f"! test -f {it} -o -d {it}" for it in hidden), *(f"cat {it}" for it in others)])
    )
    manifest = repository.manifest(task("a") | {"verify": {"command": "shop"}})
    with pytest.raises(worthit.InputError, match='which is the command "shop"'):
        worthit.bench_validate(manifest)
    repository.project(sandbox={"read": ["bin", str(copies[0].parent)]})
    assert passes(repository, f"shop && cat {copies[0]}")


def test_a_link_is_shown_only_with_what_it_leads_to(tmp_path):
    shown, hidden = (script(tmp_path / name / "file", "") for name in ("shown", "hidden"))
    (tmp_path / "shown/out").symlink_to(hidden)
    (tmp_path / "in").symlink_to(shown)
    view = View([shown.parent])
    assert [view.shows(path) for path in (shown, hidden, tmp_path / "shown/out", tmp_path / "in")] == [1, 0, 0, 0]
    assert View([tmp_path / "in"]).shows(tmp_path / "in")


def test_the_python_that_runs_worthit_starts_through_all_its_links(home, repository, machine, monkeypatch):
    (machine / "home" / "python3").symlink_to(sys.executable)
    (machine / "home" / "python").symlink_to(machine / "home" / "python3")
    monkeypatch.setattr(sys, "executable", str(machine / "home" / "python"))
    manifest = repository.manifest(task("a") | {"verify": {"command": "{python}", "args": ["-c", ""]}})
    assert worthit.bench_validate(manifest).tasks[0].flaw == "passes-before"


def test_registry_settings_reach_every_command_and_their_logins_only_setup(home, repository, machine, monkeypatch):
    user = machine / "home"
    certificate = script(user / "certificates/company.pem", "")
    npmrc = f"registry=https://npm.invalid\ncafile={certificate}\nprefix={user}/global\n//npm.invalid/:_authToken="
    script(user / ".npmrc", npmrc + "hush-npm-1\n//other.invalid/:_authToken=${OTHER}\n")
    script(user / ".config/pip/pip.conf", "[global]\nindex-url = https://me:hush-pip-2@pip.invalid/simple\n")
    script(
        user / ".m2/settings.xml",
        "<server><id>maven.invalid</id><password>hush-maven-3</password><sonar.token>hush-7</sonar.token></server>\n",
    )
    script(user / ".bunfig.toml", '"@acme" = { token = "hush-bun-6", url = "${MIRROR}" }')
    monkeypatch.setenv("MIRROR", "the mirror")
    monkeypatch.setenv("OTHER", "hush-other-4")
    monkeypatch.setenv("UV_INDEX_URL", "https://me:hush-uv-5@uv.invalid")
    everything = "{ env; cat ~/.npmrc ~/.config/pip/pip.conf ~/.m2/settings.xml ~/.bunfig.toml; }"
    verify = f"cat {certificate} && test $({everything} | grep -c '[/>][a-z]*\\.invalid') = 4"
    verify += f" && ! {everything} | grep -e hush -e prefix && test $(cat seen) = 6 && env | grep 'the mirror'"
    manifest = repository.manifest(
        task("a", verify=verify, setup=sh(f"{everything} | grep -c hush- > seen")),
        task("b", setup=sh(f"{everything}; false")),
    )

    works, fails = worthit.bench_validate(manifest).tasks

    assert works.flaw == "passes-before"
    log = (home / "logs" / fails.log).read_text()
    assert "npm.invalid" in log and "hush" not in log


def test_the_preview_says_what_is_shown_and_hidden(cli, repository, machine, on_path):
    script(machine / "home/.pyenv/shims/lang", "")
    on_path(machine / "home/.pyenv/shims")
    flags = ["bench", "run", "--tasks", repository.manifest(task("a")), "--dry-run"]

    assert str(machine / "home/.pyenv") in cli.json(*flags)["sandboxReads"]
    assert "~/.pyenv" in (said := cli(*flags).words) and "The rest of your home" in said
    repository.project(sandbox={"read": ["."]})
    assert "where an agent can find the solutions" in (said := cli(*flags).words) and "are hidden" not in said


@pytest.mark.slow
def test_an_agent_can_neither_find_the_solution_nor_change_the_users_files(cli, repository, machine, tmp_path):
    start = repository.head
    solution = repository.commit({"answer": "42"})
    private = [script(path, "PRIVATE") for path in (machine / "home/private", tmp_path / "hidden.txt")]
    blind = " && ".join(f"! cat {path}" for path in (*private, repository.folder / "answer", tmp_path / "tasks.json"))
    (tmp_path / "check.sh").write_text(f"{blind} && grep PRIVATE given.txt")
    # git runs this program when worthit takes the diff.
    hook = f"git config core.fsmonitor 'touch {tmp_path}/outside'"
    agent = f"{blind} && ! cat {tmp_path}/check.sh && {hook} && (setsid env -i sleep 987654 &)"
    own = {"setup": sh(blind), "verify": {"command": "sh", "args": ["{manifestDir}/check.sh"]}}
    cheat = f"git -C {repository.folder} show {solution}:answer > answer; echo x >> {repository.folder}/README.md; true"
    manifest = repository.manifest(
        task("blind", f"echo new > new.txt; {agent}", files={"given.txt": "hidden.txt"}) | own,
        task("cheat", cheat, "grep 42 answer", solution=solution),
        revision=start,
    )

    cli("bench", "run", "--tasks", manifest, "--yes")

    trials = {trial["taskId"]: trial for trial in cli.json("show")}
    assert {id: trial["score"] for id, trial in trials.items()} == {"blind": 1, "cheat": 0}, json.dumps(trials)
    assert "+new" in trials["blind"]["details"]["diff"] and not (tmp_path / "outside").exists()
    assert not git(repository.folder, "status", "--short") and not processes_running("sleep", "987654")


@pytest.mark.slow
def test_a_sandbox_that_breaks_during_a_run_leaves_the_trial_incomplete(cli, repository, machine, on_path):
    script(repository.folder / "bin/tool", "#!/bin/sh\n")
    on_path(repository.folder / "bin")
    flags = ["bench", "run", "--yes", "--tasks"]

    ended = cli(*flags, repository.manifest(task("a"), task("b", verify="env tool")), code=3)

    assert 'which is the command "tool"' in ended.words
    assert cli.value("select status from trials where task_id = 'b'") == "incomplete"
    real = (machine / "bin" / "bwrap").rename(machine / "bin" / "real-bwrap")
    install(machine, "bwrap", f'case "$*" in *last*) echo "bwrap: out of namespaces" >&2; exit 1;; esac; {real} "$@"')
    ended = cli(*flags, repository.manifest(task("a"), task("b", "echo last")), code=3)
    assert "The sandbox could not start: bwrap: out of namespaces" in ended.words
