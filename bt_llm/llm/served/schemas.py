"""A reply schema in the forms that servers accept.

OpenAI's strict mode rejects an `anyOf` with two objects that start with the same key. Merging them
allows more replies than before, which the planner's own checks then reject.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

Schema = dict[str, Any]

_NULL = {"type": "null"}


def forms_of(schema: Schema) -> Iterator[Schema]:
    """Yield the schema, and then a looser form if it has clashes."""
    yield schema
    if (looser := without_clashes(schema)) != schema:
        yield looser


def without_clashes(schema: Schema) -> Schema:
    """Return a schema in which such objects are one, with null for the keys that some lack."""
    definitions = schema.get("$defs", {})

    def branches(part: Schema) -> Iterator[Schema]:
        target = definitions.get(part.get("$ref", "").rpartition("/")[2], part)
        if "anyOf" in target:
            for branch in target["anyOf"]:
                yield from branches(branch)
        else:
            yield target if "properties" in target else part

    def by_first_key(options: Iterable[Schema]) -> dict[str, list[Schema]]:
        groups = defaultdict(list)
        for branch in (branch for option in options for branch in branches(option)):
            groups[next(iter(branch.get("properties", ())), json.dumps(branch))].append(branch)
        return groups

    def rewritten(part: Schema) -> Schema:
        if "anyOf" in part:
            options = list({json.dumps(option): option for option in part["anyOf"]}.values())
            groups = by_first_key(options)
            # A clash within one option is left for when that is rewritten.
            if len(groups) < sum(len(by_first_key([option])) for option in options):
                options = list(map(_merged, groups.values()))
            first, *others = map(rewritten, options)
            return {"anyOf": [first, *others]} if others else first
        inner = {key: part[key] for key in ("properties", "$defs") if key in part}
        new = {key: {k: rewritten(v) for k, v in named.items()} for key, named in inner.items()}
        return part | new | ({"items": rewritten(part["items"])} if "items" in part else {})

    return rewritten(schema)


def _merged(objects: list[Schema]) -> Schema:
    if all(each == objects[0] for each in objects):
        return objects[0]
    keys = list(dict.fromkeys(key for each in objects for key in each["properties"]))
    properties = {
        k: {"anyOf": [each["properties"].get(k, _NULL) for each in objects]} for k in keys
    }
    return objects[0] | {"properties": properties, "required": keys}


def without_nulls(reply: str) -> str:
    """Return a reply to a merged schema without the keys that it had no use for."""
    try:
        data = json.loads(
            reply, object_hook=lambda o: {k: v for k, v in o.items() if v is not None}
        )
    except (ValueError, RecursionError):
        return reply
    return json.dumps(data, ensure_ascii=False)
