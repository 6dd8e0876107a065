"""Records that are a request's own keys: OpenAI's fine-tuning files, and logs with the response beside those keys."""

from worthit.readers.logs.bodies import read_call
from worthit.readers.logs.bodies.params import PARAMETER_NAMES
from worthit.readers.logs.bodies.usage import read_usage
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.columns import describe
from worthit.readers.logs.entry import Entry
from worthit.readers.logs.formats.pairs import RESPONSES, read_pair
from worthit.readers.logs.values import Json, as_object, first, unpacked

_PARAMETER_BAGS = ("params", "parameters", "model_params", "model_parameters")
_NO_COLUMNS = {*PARAMETER_NAMES, *_PARAMETER_BAGS, "model", "instructions", "stream", "n", "store"}


def find_examples(record: Json) -> list[Entry] | None:
    if "preferred_output" in record and "messages" in as_object(record.get("input")):
        return [Entry(record, _read_preference)]
    if isinstance(unpacked(record.get("messages")), list):
        is_logged = any(record.get(name) is not None for name in (*RESPONSES, "error", "exception"))
        return [Entry(record, _read_flat if is_logged else _read_example)]
    return None


def _read_flat(record: Json) -> LoggedCall:
    beside = {name: value for name, value in record.items() if name not in _NO_COLUMNS}
    request = {name: value for name, value in _request(record).items() if name not in (*RESPONSES, "metadata")}
    return read_pair(beside | {"request": request})


def _read_example(record: Json) -> LoggedCall:
    messages, answer = unpacked(record["messages"]), None
    # A weight of 0 marks an answer that is not to be learned.
    while messages and messages[-1].get("role") == "assistant" and messages[-1].get("weight") == 0:
        messages = messages[:-1]
    if messages and str(messages[-1].get("role")).strip().lower() == "assistant":
        *messages, answer = messages
    call = read_call(_request(record) | {"messages": messages}, answer)
    call.usage = read_usage(as_object(record.get("usage")))
    describe(call, record, without=_NO_COLUMNS)
    return call


def _request(record: Json) -> Json:
    parameters = as_object(first(record, *_PARAMETER_BAGS))
    system = first(record, "system", "system_prompt", "systemPrompt", "system_message")
    return parameters | record | {"messages": unpacked(record["messages"]), "system": system}


def _read_preference(record: Json) -> LoggedCall:
    call = read_call(as_object(record["input"]), record["preferred_output"])
    describe(call, record)
    return call
