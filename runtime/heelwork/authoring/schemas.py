"""JSON Schemas of the files that authors write, for editors. They come from the models that load those files."""

from pydantic.json_schema import models_json_schema

from heelwork.authoring.script import VERBS, DialogueSpec
from heelwork.flow.spec import STEPS, FlowSpec, PartSpec, Spec
from heelwork.payloads import Json

KINDS: dict[str, type[Spec]] = {"flow": FlowSpec, "include": PartSpec, "dialogue": DialogueSpec}


def file_schema(kind: str) -> dict[str, Json]:
    top = KINDS[kind]
    models = [top] if top is DialogueSpec else [top, *STEPS.values()]
    definitions = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    if top is DialogueSpec:
        verbs = [{"required": [verb]} for verb in VERBS]
        definitions["TurnSpec"]["oneOf"] = [*verbs, {"required": ["later"], "not": {"anyOf": verbs}}]
        definitions[top.__name__]["oneOf"] = [{"required": ["dialogue"]}, {"required": ["opening"]}]
    else:
        # The loader picks a step's model by its verb, so the models themselves say nothing of this.
        definitions["Step"] = {"anyOf": [{"$ref": f"#/$defs/{model.__name__}"} for model in STEPS.values()]}
        for definition in definitions.values():
            if steps := definition.get("properties", {}).get("steps"):
                steps["items"] = {"$ref": "#/$defs/Step"}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return head | dict(definitions.pop(top.__name__)) | {"title": f"Heelwork {kind}", "$defs": definitions}
