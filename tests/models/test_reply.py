import pytest

from support.benchmarks import check
from support.cases import ANTHROPIC_IS_SLOW, calls_by_case, case_of, trials_by_case, write_cases
from support.gateway import ask
from support.wire import Raw, Refuse, Say
from worthit.models.reply import Reply

# The reply, the output, its finish reason, and what the checklist counts it as.
ANSWERS = {
    "null": (Say(None), "", "stop", "empty"),
    "refusal": (Say(None, refusal="I can't help."), "I can't help.", "stop", None),
    "filtered": (Say(None, finish="content_filter"), "", "content_filter", "filtered"),
    "filtered-late": (Say("Half an", finish="content_filter"), "Half an", "content_filter", "filtered"),
    "filtered-as-400": (Refuse(400, "Output blocked by content filtering policy"), "", "content_filter", "filtered"),
    "moderated": (Refuse(403, "worker requires moderation. Your input was flagged"), "", "content_filter", "filtered"),
    "cut-off": (Say("Half an", finish="length"), "Half an", "length", "cut_off"),
    "only-reasoning": (Say(None, reasoning="PRIVATE", finish="length"), "", "length", "cut_off"),
    "nul": (Say("a\0b"), "a\0b", "stop", None),
    "surrogate": (Say("a\ud800b 😀"), "a\ufffdb 😀", "stop", None),
    "reasoning": (Say("Four.", reasoning="PRIVATE"), "Four.", "stop", None),
    "think": (Say("<think>PRIVATE</think>\n\nFour."), "Four.", "stop", None),
    "think-unopened": (Say("PRIVATE\n</think>\n\nFour."), "Four.", "stop", None),
    "think-unclosed": (Say("<think>PRIVATE", finish="length"), "", "length", "cut_off"),
}


@pytest.mark.parametrize("vendor", ANTHROPIC_IS_SLOW)
def test_odd_answers_are_recorded_and_scored(cli, provider, vendor):
    report = cli.json("run", write_cases(provider, vendor, {name: [case[0]] for name, case in ANSWERS.items()}))

    trials, calls = trials_by_case(cli), calls_by_case(cli)
    graded = {case_of(request): request.text for request in provider.to("judge")}
    for name, (reply, output, finish_reason, limiter) in ANSWERS.items():
        trial, [call] = trials[name], calls[name]
        assert (trial["status"], trial["output"], trial["score"]) == ("ok", output, 0.5), name
        assert (call["finish_reason"], trial["limiter"]) == (finish_reason, limiter), name
        assert ("PRIVATE" in call["response"]) == ("PRIVATE" in repr(reply)), name
        assert f">\n{output}\n</answer-" in graded[name], name
    assert "3 cut off at the token limit, 1 empty, 4 filtered" in check(report, "limiter")["message"]

    # Anthropic requires max_tokens, so litellm sends the model's own limit.
    sent = {key for request in provider.to("worker") for key in request.body}
    assert sent == {"model", "messages"} | ({"max_tokens"} if vendor == "anthropic" else set())
    sent_to_judge = {key for request in provider.to("judge") for key in request.body}
    assert sent_to_judge - sent <= {"response_format", "system", "tools", "tool_choice"}


@pytest.mark.parametrize(
    ("content", "reasoning", "answer"),
    [
        ("<think>a</think><think>b</think> Four.", "", "Four."),
        ("<thinking>a</thinking>Four.", "", "Four."),
        ("Wrap it in <think>tags</think> like so.", "", "Wrap it in <think>tags</think> like so."),
        ("End it with `</think>`.", "", "End it with `</think>`."),
        *(
            (text, "", text)
            for text in (
                "The closing tag (</think>) ends it.",
                "There are two.\n</think> is the closing one.",
                "Like so:\n```xml\n</think>\n```\nThat is all.",
                "The tag is\n</think>",
            )
        ),
        ("PRIVATE ```\ncode\n``` more.</think>Four.", "", "Four."),
        ("PRIVATE, so I write:</think>```\n4\n```", "", "```\n4\n```"),
        ("End it with </think> always.", "", "End it with </think> always."),
        ("End it with:\n</think>", "kept apart", "End it with:\n</think>"),
        ("    indented()\n", "", "    indented()\n"),
    ],
)
def test_only_reasoning_is_left_out_of_an_answer(content, reasoning, answer):
    assert Reply(content, "stop", reasoning).answer == answer


def test_openrouter_is_told_not_to_shorten_a_prompt(provider):
    ask("openrouter/maker/worker", params={"extra_body": {"provider": {"sort": "price"}}})

    [request] = provider.requests
    assert request.body["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert request.body["provider"] == {"sort": "price"}


@pytest.mark.parametrize("route", ["ollama", "ollama_chat"])
def test_ollama_is_told_not_to_shorten_a_prompt_and_its_cut_off_answers_are_known(provider, monkeypatch, route):
    monkeypatch.setenv("OLLAMA_API_BASE", provider.url)
    text = {"message": {"role": "assistant", "content": "Half"}}
    provider.script = lambda request: Raw(text | {"done": True, "done_reason": "length", "prompt_eval_count": 9})
    reply, [only_try] = ask(f"{route}/small")

    [request] = [it for it in provider.requests if it.path == "/api/chat"]
    assert (request.body["truncate"], request.body["shift"]) == (False, False)
    assert (reply.answer, reply.finish_reason, only_try.cost_usd) == ("Half", "length", 0)
