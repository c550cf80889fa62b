"""JSON schemas in the subset that every provider's strict mode takes."""

from typing import Any

Schema = dict[str, Any]


class NotStrict(Exception):
    """It has free keys, or values of any type."""


def strict(schema: Schema) -> Schema:
    """Every field is required. Bounds are left to our own validation, whose errors go back to the model."""

    def convert(node: Schema, depth: int) -> Schema:
        if depth > 12:
            raise NotStrict
        if "$ref" in node:
            return convert(schema["$defs"][node["$ref"].rpartition("/")[2]], depth + 1)
        if choices := node.get("anyOf") or node.get("oneOf"):
            converted = [convert(choice, depth + 1) for choice in choices]
            return {"anyOf": [each for choice in converted for each in choice.get("anyOf", [choice])]}
        if node.get("type") == "object" and "properties" in node:
            fields = {name: convert(field, depth + 1) for name, field in node["properties"].items()}
            return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
        if node.get("type") == "array":
            return {"type": "array", "items": convert(node.get("items") or node.get("prefixItems", [{}])[0], depth + 1)}
        if node.get("type") in (None, "object"):
            raise NotStrict
        values = [node["const"]] if "const" in node else node.get("enum")
        return {"type": node["type"]} | ({"enum": values} if values else {})

    return convert(schema, 0)
