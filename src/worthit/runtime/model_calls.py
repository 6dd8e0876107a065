"""How a request to a model is stored: as a row of `calls`, with the models' credentials masked."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from worthit.models.request import Try
from worthit.spec.image import without_image_data
from worthit.spec.model_settings import ModelSettings
from worthit.spec.secrets import Secrets, in_definition
from worthit.spec.subject import Subject
from worthit.spec.task import Task
from worthit.warehouse.records import CallRecord, to_json


def secrets_of(
    models: Mapping[str, ModelSettings],
    subjects: Iterable[Subject] = (),
    is_public: Callable[[str], bool] = lambda value: False,
) -> Secrets:
    keys = [os.environ.get(settings.api_key_env or "", "") for settings in models.values()]
    definitions = [*(own.maskable for own in models.values()), *(subject.maskable for subject in subjects)]
    return Secrets([*keys, *in_definition(definitions)], is_public)


def call_record(outcome: Try, task: Task | None, **place: Any) -> CallRecord:
    reply = outcome.reply
    return CallRecord(
        model=outcome.model,
        request=without_image_data(to_json(outcome.request), task.images if task else []),
        response=reply.transcript if reply else None,
        tool_calls=to_json(reply.tool_calls) if reply and reply.tool_calls else None,
        finish_reason=reply.finish_reason if reply else None,
        cost_usd=outcome.cost_usd,
        is_cost_partial=outcome.is_cost_partial,
        estimated_cost_usd=outcome.estimated_cost_usd,
        saved_usd=outcome.saved_usd,
        replay=outcome.replay,
        error=outcome.error,
        started_at=outcome.started_at,
        duration_ms=outcome.duration_ms,
        **(vars(outcome.usage) if outcome.usage else {}),
        **place,
    )
