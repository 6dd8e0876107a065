"""JSON Schemas for editors. They also allow the short forms, which the models expand before they validate."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

_SCALAR = {"type": ["string", "number", "boolean"]}
_ONE_KEY = {
    "type": "object",
    "minProperties": 1,
    "maxProperties": 1,
    "additionalProperties": {"type": ["object", "null"]},
}
_SHORT_FORMS = {
    "RubricItem": [_SCALAR],
    "Image": [{"type": "string"}],
    "SimulatedUser": [{"type": "string"}],
    "Check": [{"type": "string"}],
    "FieldSetting": [{"$ref": "#/$defs/Check"}],
    "Subject": [{"type": "string"}, _ONE_KEY, {"type": "object", "required": ["pattern"]}],
}


class _WithShortForms(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        long = super().function_before_schema(schema)
        match schema["function"]["function"].__name__:
            case "as_list" if "items" in long:
                return {"anyOf": [long, long["items"]]}
            case "_one_a_line":
                return {"anyOf": [long, {"type": "string"}]}
            case "_as_text":
                return dict(_SCALAR)
        return long

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(model: type[BaseModel]) -> str:
    schema = model.model_json_schema(schema_generator=_WithShortForms)
    definitions = schema["$defs"]
    if task := definitions.get("Task"):
        task["properties"]["prompt"] = {"anyOf": [_SCALAR, {"type": "array"}]}
        del definitions["Check"]["required"]
    schema["properties"]["$schema"] = {"type": "string"}
    for name in definitions.keys() & _SHORT_FORMS.keys():
        definitions[name] = {"anyOf": [definitions[name], *_SHORT_FORMS[name]]}
    return json.dumps({"$schema": _WithShortForms.schema_dialect} | schema, indent=1) + "\n"
