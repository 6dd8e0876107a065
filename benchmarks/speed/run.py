"""Prints the tables of docs/how-it-works/speed.md. Run: python benchmarks/speed/run.py [TABLE ...]"""

import argparse
import dataclasses
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import large_log
import large_report
import tools
import trial_overhead
from measure import Measured, measure, measure_work, median, provider
from provider import Traffic, Work
from tools import Command, Tool

SIDE_BY_SIDE = {
    "10,000 instant calls": Work(10_000),
    "2,000 calls of 1 s": Work(2_000, subject_median_s=1, judge_median_s=1),
    "20 calls": Work(20),
}
LONG_TAIL = Work(2_000, subject_median_s=2, judge_median_s=1, sigma=1, runs=2, in_flight=32, slots=16)
THROTTLED = Work(600, subject_median_s=0.5, judge_median_s=0.5, sigma=0.5, in_flight=128, slots=4, refuses=True)
LEAST_BATCHED_SHARE = 0.95  # Not all, since the pilot goes the ordinary way.
PEERS = {"Inspect AI": tools.inspect_ai, "promptfoo": tools.promptfoo}


def in_turns(tools_by_name: dict[str, Tool], work: Work, samples: int) -> dict[str, list[tuple[Measured, Traffic]]]:
    """The tools take turns, so that a slow minute of the machine falls on all of them."""
    results: dict[str, list[tuple[Measured, Traffic]]] = {name: [] for name in tools_by_name}
    for _ in range(samples):
        for name, tool in tools_by_name.items():
            measured, traffic = measure_work(tool, work)
            results[name].append((measured, traffic))
            print(
                f"{work.calls:,} calls, {name}: {measured}, {traffic.span_s:.1f} s from first request to last reply, "
                f"at most {traffic.peak_in_flight} in flight {traffic.peak_by_model}",
                file=sys.stderr,
            )
    return results


def medians(tools_by_name: dict[str, Tool], work: Work, samples: int) -> dict[str, Measured]:
    results = in_turns(tools_by_name, work, samples)
    return {name: median([measured for measured, _ in taken]) for name, taken in results.items()}


def peers(options: argparse.Namespace) -> Iterator[list[object]]:
    tools.install_peers()
    one_process = {"worthit": tools.worthit()} | PEERS
    two_workers = {"worthit, `--workers 2`": tools.worthit("--workers", "2")}
    yield ["Work", *one_process, *two_workers]
    for name, work in SIDE_BY_SIDE.items():
        if options.case in (None, work.calls):
            results = medians(one_process | (two_workers if work.calls >= 10_000 else {}), work, options.samples)
            yield [name, *(results.get(tool, "") for tool in one_process | two_workers)]


def tail(options: argparse.Namespace) -> Iterator[list[object]]:
    """From the first request to the last reply. One sample each, since the latencies are seeded."""
    tools.install_peers()
    work = dataclasses.replace(LONG_TAIL, calls=options.tail_tasks * LONG_TAIL.runs * 2)
    under_ceiling = tools.worthit("--max-cost", f"{2 * tools.cost_usd(work):f}")
    compared = {"worthit": tools.worthit(), "worthit, under a ceiling": under_ceiling} | PEERS
    yield ["Work", "The provider's own time", *compared]
    traffic = [traffic for [(_, traffic)] in in_turns(compared, work, samples=1).values()]
    own_s, spans_s = traffic[0].own_s, [each.span_s for each in traffic]
    cells = [f"{span_s:.1f} s, {span_s / own_s:.2f}×" for span_s in spans_s]
    yield [f"{work.tasks:,} tasks, {work.runs} runs", f"{own_s:.1f} s", *cells]


def throttled(options: argparse.Namespace) -> Iterator[list[object]]:
    """Against a provider that takes 4 requests at once, with a concurrency of 64."""
    yield ["Answers", "Refusals", "The provider's own time", "worthit"]
    taken = in_turns({"worthit": tools.worthit()}, THROTTLED, options.samples)["worthit"]
    traffic = sorted((traffic for _, traffic in taken), key=lambda traffic: traffic.span_s)[len(taken) // 2]
    span = f"{traffic.span_s:.1f} s, {traffic.span_s / traffic.own_s:.2f}×"
    yield [sum(traffic.calls.values()), traffic.refusals, f"{traffic.own_s:.1f} s", span]


def proxy(options: argparse.Namespace) -> Iterator[list[object]]:
    """What the proxy adds to an agent's median call, with 32 in flight."""
    import worthit

    yield ["The provider takes", "Direct", "Through the proxy", "Added"]
    for latency_s in (0.25, 0):
        with tempfile.TemporaryDirectory() as home, provider(Work(0, latency_s)) as url:
            command = [sys.executable, str(Path(__file__).with_name("timing_agent.py")), f"{url}/worthit", "32"]
            worthit.run_benchmark(
                subjects=[{"command": command}],
                tasks=[{"prompt": "Go.", "checks": {"contains": "."}}],
                models={"openai/worker": {"api_base": f"{url}/worthit", "price": tools.USD_PER_MILLION}},
                runs=1,
                concurrency=32,
                max_calls=10_000,
                home=home,
            )
            direct, metered = map(float, worthit.query("select output from trials", home=home).item().split())
        yield [f"{1000 * latency_s:.0f} ms", *(f"{ms:.1f} ms" for ms in (direct, metered, metered - direct))]


def growth(options: argparse.Namespace) -> Iterator[list[object]]:
    """One sample each, since a run takes many minutes and its memory hardly varies."""
    yield ["Answers", "10,000 calls", "100,000 calls", "Growth", "Main process"]
    works = (Work(calls, answer_bytes=options.answer_bytes) for calls in (10_000, 100_000))
    small, large = (measure_work(tools.worthit(), work)[0] for work in works)
    peaks = [f"{peak_mb:,.0f} MB" for peak_mb in (small.peak_mb, large.peak_mb, large.main_peak_mb)]
    yield [f"{options.answer_bytes:,} bytes", *peaks[:2], f"{large.peak_mb / small.peak_mb:.2f}×", peaks[2]]


def batches(options: argparse.Namespace) -> Iterator[list[object]]:
    """The same run the ordinary way and in batches that end at once. One sample each, since a run takes minutes."""
    work = Work(options.batch_calls)
    yield ["Calls", "Ordinary", "`--batch`", "Ratio of the peaks"]
    ways = {"worthit": tools.worthit(), "worthit, `--batch`": tools.worthit("--batch")}
    [(ordinary, _)], [(batched, traffic)] = in_turns(ways, work, samples=1).values()
    if traffic.batched_calls < LEAST_BATCHED_SHARE * work.calls:
        raise SystemExit(f"Only {traffic.batched_calls:,} of {work.calls:,} calls were batched.")
    yield [f"{work.calls:,}", ordinary, batched, f"{batched.peak_mb / ordinary.peak_mb:.2f}×"]


def history(options: argparse.Namespace) -> Iterator[list[object]]:
    from year_of_history import fill

    import worthit

    def once(command: Command, home: Path) -> Measured:
        return measure(Command(command.arguments, {"WORTHIT_HOME": str(home)}), folder)

    def seconds(taken: list[Measured]) -> str:
        return f"{median(taken).seconds:.2f} s"

    yield ["Command", "Time"]
    with tempfile.TemporaryDirectory() as name, provider(Work(20)) as url:
        folder, year = Path(name), Path(name, "year")
        fill(year)
        usual = worthit.list_runs(home=year)[1].run_id
        lines = ["--help", "runs", *(f"sql {query}" for query in worthit.saved_queries())]
        commands = {line: line.split() for line in lines}
        commands |= {"report` of 1,350 trials`": ["report", usual], "report` of 10,005 trials`": ["report", "latest"]}
        for label, arguments in commands.items():
            command = Command([tools.BIN / "worthit", *arguments])
            yield [f"`{label}`".removesuffix("``"), seconds([once(command, year) for _ in range(options.samples)])]
        sweep = tools.worthit()(folder, url, Work(20))
        turns = [(once(sweep, folder / f"empty-{n}"), once(sweep, year)) for n in range(options.samples)]
        yield ["A sweep of 20 calls, on an empty home", seconds([empty for empty, _ in turns])]
        yield ["A sweep of 20 calls, on the year's home", seconds([full for _, full in turns])]


def reports(options: argparse.Namespace) -> Iterator[list[object]]:
    return large_report.rows(options.samples)


def team(options: argparse.Namespace) -> Iterator[list[object]]:
    import team_history

    return team_history.rows(options.samples)


def logs(options: argparse.Namespace) -> Iterator[list[object]]:
    return large_log.rows()


def trials(options: argparse.Namespace) -> Iterator[list[object]]:
    return trial_overhead.rows(tools.BIN / "worthit")


if __name__ == "__main__":
    in_order = (peers, tail, throttled, proxy, growth, batches, reports, history, team, logs, trials)
    tables = {table.__name__: table for table in in_order}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--samples", type=int, default=3)
    cases = [work.calls for work in SIDE_BY_SIDE.values()]
    parser.add_argument("--case", type=int, choices=cases, help="only the row of `peers` with so many calls")
    parser.add_argument("--tail-tasks", type=int, default=LONG_TAIL.tasks, help="the size of `tail`")
    parser.add_argument("--answer-bytes", type=int, default=100, help="the size of an answer in `growth`")
    parser.add_argument("--batch-calls", type=int, default=50_000, help="the size of `batches`")
    options = parser.parse_args()
    for table in options.tables:
        for number, row in enumerate(tables[table](options)):
            print(f"| {' | '.join(map(str, row))} |" + f"\n|{'---|' * len(row)}" * (number == 0), flush=True)
        print()
