"""As much of JSON Schema 2020-12 as api/openapi.json uses. Any other keyword is an error, so none goes unchecked."""

import functools

ANNOTATIONS = {"description", "default", "examples", "contentEncoding", "format"}
TYPES = {
    "null": [type(None)],
    "boolean": [bool],
    "integer": [int],
    "number": [int, float],
    "string": [str],
    "array": [list],
    "object": [dict],
}


class Mismatch(AssertionError):
    def __init__(self, path, words):
        super().__init__(f"{path or 'the whole'}: {words}")
        self.path = path


def resolve(document, node):
    """What a `$ref` names, or the node itself if it has none."""
    return functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], document) if "$ref" in node else node


def holds(keyword, argument, value):
    """For the keywords that hold no schema."""
    match keyword:
        case "type":
            return any(type(value) in TYPES[name] for name in ([argument] if isinstance(argument, str) else argument))
        case "const":
            return type(value) is type(argument) and value == argument
        case "enum":
            return value in argument
        case "minimum":
            return type(value) not in TYPES["number"] or value >= argument
        case "minItems":
            return not isinstance(value, list) or len(value) >= argument
        case "maxItems":
            return not isinstance(value, list) or len(value) <= argument
        case "required":
            return not isinstance(value, dict) or value.keys() >= set(argument)
    assert keyword in ANNOTATIONS, f"this validator lacks {keyword}"
    return True


def validate_any(document, schemas, value, path):
    mismatches = []
    for schema in schemas:
        try:
            return validate(document, schema, value, path)
        except Mismatch as mismatch:
            mismatches.append(mismatch)
    raise max(mismatches, key=lambda mismatch: len(mismatch.path))


def validate(document, schema, value, path=""):
    """Raise Mismatch unless the value is valid. Return the names of its members that the schema describes."""
    if schema is False:
        raise Mismatch(path, "is not documented")
    members = value if isinstance(value, dict) else {}
    described = set()

    def describe(names, schema_of):
        for name in names:
            validate(document, schema_of(name), members[name], f"{path}/{name}")
            described.add(name)

    for keyword, argument in schema.items():
        match keyword:
            case "$ref":
                described |= validate(document, resolve(document, schema), value, path)
            case "allOf":
                described.update(*(validate(document, part, value, path) for part in argument))
            case "anyOf":
                described |= validate_any(document, argument, value, path)
            case "items":
                for index, item in enumerate(value if isinstance(value, list) else []):
                    validate(document, argument, item, f"{path}/{index}")
            case "properties":
                describe([name for name in argument if name in members], argument.get)
            case "additionalProperties":
                describe(members.keys() - schema.get("properties", {}).keys(), lambda _: schema["additionalProperties"])
            case "unevaluatedProperties":
                pass
            case _ if not holds(keyword, argument, value):
                raise Mismatch(path, f"{value!r:.200} fails {keyword} {argument!r:.200}")
    if "unevaluatedProperties" in schema:
        describe(members.keys() - described, lambda _: schema["unevaluatedProperties"])
    return described
