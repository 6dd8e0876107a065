import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import httpx
import pytest

import worthit
from support.cli import wait_until
from support.scored_runs import scored_run
from support.shell import shell
from support.web import record

ENDLESS = "select sum(hash(range)) from range(1000000000000000)"


def test_a_query_is_cut_at_the_row_limit_and_says_so(web):
    cut, whole = (web.post("/sql", query=f"from range({count})", rows=3) for count in (4, 3))
    assert cut.table("Result") == whole.table("Result") == [["0"], ["1"], ["2"]]
    assert "The first 3 rows" in cut.text and "The first" not in whole.texts("section/h2")[0]


def test_a_query_is_stopped_at_the_time_limit(web):
    page = web.post("/sql", 400, query=ENDLESS, seconds=1)
    assert "stopped at the limit of 1 second." in page.text


def test_a_query_changes_nothing_and_is_kept_with_its_error(web, nights, tmp_path):
    (tmp_path / "private.txt").write_text("a" + "bc")
    for query in ("delete from tasks", "copy tasks to 'out.csv'", "from read_text('private.txt')"):
        page = web.post("/sql", 400, query=query)
        assert page.texts("textarea") == [query] and page.all("div[@role='alert']")
    assert web.post("/sql", query="select count(*) from tasks").table("Result") == [["32"]]
    assert not (tmp_path / "out.csv").exists()


def test_an_address_runs_only_saved_queries(web, nights):
    assert not web.get("/sql", query="select 1").table("Result")
    web.get("/sql", 404, saved="select 1")
    page = web.get(web.get("/sql").link("trend-by-subject"))
    assert len(page.table("Result")) == worthit.query("trend-by-subject").height > 0
    assert "delta_vs_baseline" in next(it for it in page.texts("details") if it.startswith("rankings"))


def test_the_csv_is_whole_or_refused_and_holds_no_formula(web):
    response = web.post("/sql", query="select '=1+1' as a, range from range(150)", rows=100, format="csv").response
    assert "attachment" in response.headers["content-disposition"]
    assert response.text.splitlines() == ["a,range", *(f"'=1+1,{n}" for n in range(150))]
    assert "more than 100,000 rows" in web.post("/sql", 400, query="from range(100001)", format="csv").text


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("select 'infinity'::date", "infinity"),
        ("select [interval 1 day]", "[1 day]"),
        ("select date '10000-01-01'", "10000-01-01"),
        ("select map {[1]: 2}", "{[1]=2}"),
        ("select 170141183460469231731687303715884105727::hugeint", "170141183460469231731687303715884105727"),
        ("select timestamptz '2026-01-02 03:04:05+01'", "2026-01-02 02:04:05 UTC"),
    ],
)
def test_an_unusual_value_is_shown_as_it_is(web, query, shown):
    assert web.post("/sql", query=query).table("Result") == [[shown]]


def test_every_type_is_shown_and_downloads(web):
    assert len(web.post("/sql", query="from test_all_types()").table("Result")) == 3
    assert web.post("/sql", query="from test_all_types()", format="csv").response.text.startswith("bool,tinyint,")


def test_explain_shows_the_plan_and_still_changes_nothing(web, nights):
    assert "projection" in web.post("/sql", query="EXPLAIN select 1").text.lower()
    web.post("/sql", 400, query="explain analyze delete from tasks")
    assert worthit.query("from tasks").height == 32


def test_a_query_without_rows_says_so(web):
    text = web.post("/sql", query="select 1 where false").text
    assert "no rows" in text and "worthit demo" not in text


def test_a_line_break_in_a_string_stays_as_it_was_typed(web):
    assert web.post("/sql", query="select hex('a\r\nb')").table("Result") == [["610A62"]]


def test_while_rows_wait_a_download_and_a_missing_run_say_so(web, home, nights):
    web.get("/")
    with shell(home, read_only=True) as holder:
        record(home, scored_run({"base": [[1]]}, run="new"))
        [notice] = web.post("/sql", query="from runs").texts("p[@class='notice warn']")
        assert "Newer rows have not been loaded yet" in notice and holder in notice

        held_back = web.post("/sql", query="from runs", format="csv")
        for page in (held_back, web.get("/history", 404, name="new"), web.get("/runs/new", 404)):
            assert page.text.count(notice.removeprefix("Warning ")) == 1
        anyway = held_back.all("button[@form='console']")[0].get("value")
        assert web.post("/sql", query="select count(*) as n from runs", format=anyway).response.text == "n\r\n4\r\n"
    assert web.post("/sql", query="select count(*) as n from runs", format="csv").response.text == "n\r\n5\r\n"


def is_querying():
    return any(thread.name.startswith("worthit-query") for thread in threading.enumerate())


@contextlib.contextmanager
def slow_query(web):
    """By hand, so that the request stays open until the block ends."""
    body = httpx.QueryParams(query=ENDLESS, seconds=60)
    headers = web.client.build_request("POST", "/sql", data=dict(body), headers={"Origin": web.server.origin}).headers
    with socket.create_connection(("127.0.0.1", web.client.base_url.port)) as tab:
        lines = ["POST /sql HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", str(body)]
        tab.sendall("\r\n".join(lines).encode())
        wait_until(is_querying)
        yield


def test_a_slow_query_holds_up_no_other_page_and_ends_when_its_page_is_left(web, home, nights):
    with slow_query(web):
        record(home, scored_run({"base": [[1]]}, run="new"))

        assert "A slow query is still reading" in web.get("/").text
        assert web.post("/sql", query="select count(*) from runs").table("Result") == [["4"]]
        assert is_querying()

    wait_until(lambda: not is_querying(), timeout=30)  # Well before its own limit.
    assert web.post("/sql", query="select count(*) from runs").table("Result") == [["5"]]


@pytest.mark.slow
def test_a_command_and_the_labelling_page_wait_for_a_slow_query(web, home):
    record(home, scored_run({"base": [[1]]}, run="old"))
    with ThreadPoolExecutor() as pool, slow_query(web):
        record(home, scored_run({"base": [[1]]}, run="new"))
        web.get("/")  # By now the query has ended its turn.
        report, page = pool.submit(worthit.load_report, "new"), pool.submit(web.client.get, "/runs/new/label")
        assert not wait([report, page], timeout=1).done

    assert report.result().run_id == "new"
    assert "slow query" not in page.result().text


def test_stopping_the_app_cancels_a_query(web):
    with slow_query(web):
        web.server.stop()
        wait_until(lambda: not is_querying(), timeout=30)
