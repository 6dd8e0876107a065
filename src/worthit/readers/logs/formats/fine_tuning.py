"""OpenAI's fine-tuning files, in which a conversation ends with the answer to learn."""

from worthit.readers.logs.bodies import read_call
from worthit.readers.logs.bodies.params import PARAMETER_NAMES
from worthit.readers.logs.call import LoggedCall
from worthit.readers.logs.columns import describe
from worthit.readers.logs.entry import Entry
from worthit.readers.logs.values import Json, as_object, unpacked

_NO_COLUMNS = {*PARAMETER_NAMES, "model", "instructions", "stream", "n", "store"}


def find_examples(record: Json) -> list[Entry] | None:
    if "preferred_output" in record and "messages" in as_object(record.get("input")):
        return [Entry(record, _read_preference)]
    if isinstance(unpacked(record.get("messages")), list):
        return [Entry(record, _read_example)]
    return None


def _read_example(record: Json) -> LoggedCall:
    messages, answer = unpacked(record["messages"]), None
    if record.get("response") is not None:  # A request's own keys, with its response beside them.
        answer = record["response"]
    else:
        # A weight of 0 marks an answer that is not to be learned.
        while messages and messages[-1].get("role") == "assistant" and messages[-1].get("weight") == 0:
            messages = messages[:-1]
        if messages and str(messages[-1].get("role")).strip().lower() == "assistant":
            *messages, answer = messages
    call = read_call(record | {"messages": messages}, answer)
    describe(call, record, without={*_NO_COLUMNS, "response"})
    return call


def _read_preference(record: Json) -> LoggedCall:
    call = read_call(as_object(record["input"]), record["preferred_output"])
    describe(call, record)
    return call
