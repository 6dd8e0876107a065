"""Writes a starter manifest, and the verifier of its tasks."""

import os
from pathlib import Path

import worthit.data
from worthit.api.bench import DEFAULT_MANIFEST
from worthit.processes.git import commit_of, repository_of
from worthit.readers.document import read_document
from worthit.readers.manifest import require_json, write_manifest
from worthit.runtime.output_file import require_writable, writing
from worthit.spec.agents.manifest import MANIFEST_DIR, PYTHON, WRITTEN_TIMEOUT_MS, Manifest, agent_named
from worthit.spec.errors import InputError
from worthit.spec.validation import validate

STARTER = Path(worthit.data.__file__).with_name("scaffold")


def bench_scaffold(
    file: str | Path = DEFAULT_MANIFEST, *, repo: str | Path = ".", revision: str = "HEAD", agent: str = "claude"
) -> list[Path]:
    """Writes a manifest of ten starter tasks, and their verifier beside it. Returns the two files.

    `agent` is "claude", "codex", or a command line with a `{prompt}` argument.
    """
    file = Path(file)
    require_json(file)
    verifier = file.with_name(f"verify_{file.stem}.py")
    for path in (file, verifier):
        if os.path.lexists(path):
            raise InputError(f"{path} already exists, and was left as it is. Name another manifest with --output.")
        require_writable(path)
    repository = repository_of(Path(repo).expanduser(), "--repo")
    manifest = {
        "version": 1,
        "repo": os.path.relpath(repository, file.absolute().parent.resolve()),
        "revision": commit_of(repository, revision, "--revision"),
        "agent": agent_named(agent),
        "tasks": [
            {
                "id": id,
                "prompt": prompt.strip(),
                "verify": {"command": PYTHON, "args": ["-I", f"{MANIFEST_DIR}/{verifier.name}", id]},
                "timeoutMs": WRITTEN_TIMEOUT_MS,
            }
            for id, prompt in read_document(STARTER / "prompts.yaml").items()
        ],
    }
    validate(Manifest, manifest, "The options")
    with writing(verifier) as draft:
        draft.write_bytes((STARTER / "verify.py").read_bytes())
    write_manifest(manifest, file)
    return [file, verifier]
