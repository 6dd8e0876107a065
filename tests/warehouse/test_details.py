import gzip
import json
from pathlib import Path

from worthit.warehouse.details import Details, ToolUse

RELEASES = Path(__file__).parents[1] / "release"


def test_what_a_release_stored_is_written_again_as_it_was():
    rows = [json.loads(line)["row"] for path in RELEASES.glob("**/*.jsonl.gz") for line in lines_of(path)]
    stored = [row["details"] for row in rows if row.get("details")]

    assert stored
    assert [Details.from_stored(text).stored() for text in stored] == stored


def lines_of(path):
    return gzip.decompress(path.read_bytes()).splitlines()


def test_only_what_is_set_is_stored_and_a_zero_or_an_empty_result_is_set():
    uses = [ToolUse(0, "search", {}, result=""), ToolUse(1, "read", "{", call_id="c")]

    stored = Details(exit_code=0, stderr="", tool_uses=uses).stored()

    assert json.loads(stored) == {
        "exit_code": 0,
        "tool_uses": [
            {"turn": 0, "name": "search", "arguments": {}, "result": ""},
            {"turn": 1, "name": "read", "arguments": "{", "call_id": "c"},
        ],
    }
    assert Details.from_stored(stored) == Details(exit_code=0, tool_uses=uses)
    assert Details(stderr="").stored() is None


def test_keys_of_a_later_release_are_skipped():
    later = {"diff": "+a", "mood": "good", "tool_uses": [{"turn": 0, "name": "read", "arguments": {}, "ms": 3}]}

    assert Details.from_stored(json.dumps(later)) == Details(diff="+a", tool_uses=[ToolUse(0, "read", {})])
