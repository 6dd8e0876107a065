"""A stored run's subjects."""

from worthit.warehouse.store import Store


def subject_names(store: Store, run_id: str) -> list[str]:
    return store.frame("select subject from subjects where run_id = $run", run=run_id)["subject"].to_list()


def primary_baseline(store: Store, run_id: str) -> str | None:
    query = "select any_value(subject) as baseline from subjects where run_id = $run and is_primary_baseline"
    baseline: str | None = store.row(query, run=run_id)["baseline"]
    return baseline
