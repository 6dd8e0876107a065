"""Takes from a remote only the accepted reference of a name: the accepted run, and its followers."""

from worthit.warehouse.accepted import FOLLOWERS, Accepted, accepted_references
from worthit.warehouse.remote import index
from worthit.warehouse.remote.receiving import Receiver
from worthit.warehouse.remote.storage import RemoteUnavailable
from worthit.warehouse.store import open_history


def receive_reference(receiver: Receiver, name: str) -> list[str]:
    """Returns the runs that the team accepted later than that one, but that were deleted from this home."""
    passed_over = _receive_accepted(receiver, name)
    # The home may have a later acceptance than the remote has.
    if accepted := _accepted(receiver, name):
        receiver.receive(accepted.run_id)
        _receive_followers(receiver, accepted)
    return passed_over


def _receive_accepted(receiver: Receiver, name: str) -> list[str]:
    records, passed_over = index.acceptances(receiver.remote, name), []
    while records:
        current = index.current_acceptance(records)
        if not receiver.is_deleted(current.run_id):
            _require(receiver, current.run_id)
            with open_history(receiver.home) as store:
                store.require_all_of(current.run_id)
                if not index.has_acceptance(store, current):
                    raise _incomplete(receiver, current.run_id)
            break
        if not receiver.listed(current.run_id).is_deleted:
            passed_over.append(current.run_id)
        records = [record for record in records if record.run_id != current.run_id]
    return passed_over


def _receive_followers(receiver: Receiver, accepted: Accepted) -> None:
    """Some may turn out not to count, such as a stopped one. Then the next ones are tried."""
    waiting, tried, count = index.possible_followers(receiver.remote, accepted.run_id), set(), 0
    while waiting and count < FOLLOWERS:
        turn, waiting = waiting[: FOLLOWERS - count], waiting[FOLLOWERS - count :]
        for run_id in turn:
            if not receiver.is_deleted(run_id):
                _require(receiver, run_id)
        tried.update(turn)
        count = len(tried.intersection((_accepted(receiver, accepted.name) or accepted).followers))


def _accepted(receiver: Receiver, name: str) -> Accepted | None:
    with open_history(receiver.home) as store:
        return next(iter(accepted_references(store, name)), None)


def _require(receiver: Receiver, run_id: str) -> None:
    """A gate that went on without the run would compare with something else than the team's other machines do."""
    receiver.receive(run_id)
    if problem := receiver.problems.pop(run_id, None):
        raise RemoteUnavailable(problem)
    if run_id not in receiver.holdings.runs and run_id not in receiver.received:
        raise _incomplete(receiver, run_id)


def _incomplete(receiver: Receiver, run_id: str) -> RemoteUnavailable:
    return RemoteUnavailable(
        f"Run {run_id} is part of the accepted reference, but a file of it is missing or cut short on the remote"
        f" {receiver.remote}. Push again from a home that has the run, or delete it from the remote."
    )
