"""Writes python/vizir/_commands.py from the JSON schemas of the commands.

Run it after a change to a command, with the program as built: generate_commands.py target/debug/vizir
"""

import json
import keyword
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

TARGET = Path(__file__).parent.parent / "vizir" / "_commands.py"
WIDTH = 120

# `Display` has these itself, since they take or give arrays, and `connect` sends `hello`.
HAND_WRITTEN = {"place", "capture", "hello"}
# The methods for the second forms of a `cmd`, by the title of their schemas.
SECOND_FORMS = {"SetMany": "set_many", "CastRays": "rays"}
# The optional field that may also be given without its name.
LEADING_FIELDS = {
    "add": "scene",
    "camera": "name",
    "eye": "position",
    "list": "node",
    "pause": "paused",
    "play": "camera",
    "reset": "to",
    "unwatch": "name",
}
PATH_FIELDS = {"path", "scene"}
# The NumPy type of each packed array. A schema does not say how many bytes a number has.
PACKED_DTYPES = {"positions": "<f4", "normals": "<f4", "uvs": "<f4", "indices": "<u4", "colors": "u1", "pixels": "u1"}
SCALARS = {"string": "str", "number": "float", "integer": "int", "boolean": "bool", "null": "None"}

HEADER = '''"""A method for each command. python/scripts/generate_commands.py writes this file from their schemas."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal

from numpy.typing import ArrayLike

from ._values import FilePath, Floats, Integers, Reply, pack


class Commands(ABC):
    """Each method sends the command of its name, and returns the reply. An optional argument of None is left out."""

    @abstractmethod
    def run(self, cmd: str, /, **fields: object) -> Reply:
        """Runs any command by its name, with the fields of its JSON."""

    def _call(self, cmd: str, required: Mapping[str, object], optional: Mapping[str, object]) -> Reply:
        return self.run(cmd, **required, **{name: value for name, value in optional.items() if value is not None})
'''


def alternatives(schema: Schema, definitions: Schema) -> list[str]:
    """Returns the Python types that a value may have."""
    if "$ref" in schema:
        return alternatives(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if choices := schema.get("anyOf", schema.get("oneOf")):
        return [name for choice in choices for name in alternatives(choice, definitions)]
    if words := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return ["None" if word is None else f"Literal[{json.dumps(word)}]" for word in words]
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return [name for kind in kinds for name in of_kind(kind, schema, definitions)]


def of_kind(kind: str, schema: Schema, definitions: Schema) -> list[str]:
    if kind == "object":
        return ["Mapping[str, object]"]
    if kind != "array":
        return [SCALARS[kind]]
    item = union(alternatives(schema["items"] if "items" in schema else schema["prefixItems"][0], definitions))
    return [{"float": "Floats", "int": "Integers", "Floats": "ArrayLike"}.get(item, f"Sequence[{item}]")]


def union(names: list[str]) -> str:
    words = [name[len("Literal[") : -1] for name in names if name.startswith("Literal[")]
    merged = [f"Literal[{', '.join(words)}]" if name.startswith("Literal[") else name for name in names]
    return " | ".join(sorted(dict.fromkeys(merged), key=lambda name: name == "None"))


@dataclass
class Field:
    name: str
    schema: Schema
    is_required: bool

    @property
    def parameter(self) -> str:
        return f"{self.name}_" if keyword.iskeyword(self.name) else self.name

    @property
    def is_packed(self) -> bool:
        return "contentEncoding" in self.schema

    def declaration(self, definitions: Schema) -> str:
        names = ["ArrayLike"] if self.is_packed else alternatives(self.schema, definitions)
        if self.name in PATH_FIELDS:
            names = ["FilePath" if name == "str" else name for name in names]
        if self.is_required:
            return f"{self.parameter}: {union(names)}"
        return f"{self.parameter}: {union([*names, 'None'])} = None"

    def member(self) -> str:
        if not self.is_packed:
            return f'"{self.name}": {self.parameter}'
        width = self.schema["items"].get("maxItems")
        return f'"{self.name}": pack("{self.name}", {self.parameter}, "{PACKED_DTYPES[self.name]}", {width})'


def bracketed(start: str, items: list[str], end: str, indent: int) -> str:
    """Puts the items on one line if they fit, and else each on its own."""
    margin = " " * indent
    line = f"{margin}{start}{', '.join(item.strip() for item in items)}{end}"
    if len(line) <= WIDTH and "\n" not in line:
        return line
    return "\n".join([margin + start, *(f"{margin}    {item.strip()}," for item in items), margin + end])


def wrapped(text: str, indent: int, hanging: int = 0) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=" " * indent, subsequent_indent=" " * (indent + hanging))


def docstring(description: str, fields: list[Field]) -> str:
    if not fields:
        return wrapped(f'"""{description}"""', 8)
    arguments = [wrapped(f"{field.parameter}: {field.schema['description']}", 12, 4) for field in fields]
    return "\n".join([wrapped(f'"""{description}', 8), "", "        Args:", *arguments, '        """'])


def method(form: Schema, definitions: Schema) -> str:
    names = form["properties"]["cmd"]
    cmd, *aliases = names.get("enum", [names.get("const")])
    if cmd in HAND_WRITTEN:
        return ""
    own = {name: schema for name, schema in form["properties"].items() if name not in ("cmd", "id")}
    fields = [Field(name, schema, name in form["required"]) for name, schema in own.items()]
    required = [field for field in fields if field.is_required]
    optional = [field for field in fields if not field.is_required]
    positional = required + [field for field in optional if field.name == LEADING_FIELDS.get(cmd)]
    named = [field.declaration(definitions) for field in fields if field not in positional]
    parameters = ["self", *(field.declaration(definitions) for field in positional), *(["*", *named] if named else [])]
    members = [bracketed("{", [field.member() for field in group], "}", 12) for group in (required, optional)]
    name = SECOND_FORMS.get(form["title"], cmd)
    parts = [
        bracketed(f"def {name}(", parameters, ") -> Reply:", 4),
        docstring(form["description"], fields),
        bracketed("return self._call(", [f'"{cmd}"', *members], ")", 8),
        *(f"\n    {alias} = {name}" for alias in aliases),
    ]
    return "\n" + "\n".join(parts) + "\n"


def module(schema: Schema) -> str:
    return HEADER + "".join(method(form, schema["$defs"]) for form in schema["oneOf"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    TARGET.write_text(module(json.loads(subprocess.check_output([sys.argv[1], "schema"]))), encoding="utf-8")
