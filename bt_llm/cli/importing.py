"""`bt-llm import`."""

import sys
from argparse import Namespace
from pathlib import Path

from bt_llm.cli.output import Output, write_new_files
from bt_llm.errors import InvalidInputError, require_extra
from bt_llm.exchange.imported import Imported
from bt_llm.exchange.text import printable
from bt_llm.exchange.xml_import import import_xml
from bt_llm.language.names import short_list
from bt_llm.language.trees import xml
from bt_llm.result import Result
from bt_llm.robots.catalog import find_file, load_domain_file


def import_files(options: Namespace, output: Output) -> Result:
    """Write our files for XML or PDDL. It is `partial` if only some trees could be converted."""
    imported = _read(options)
    lacks = list(dict.fromkeys(lack for lacks in imported.left_out.values() for lack in lacks))
    output.fields |= {"files": [], "notes": imported.notes, "lacks": lacks}
    for line in (*imported.notes, *lacks):
        print(printable(line), file=sys.stderr)
    reason = f"not converted: {short_list(imported.left_out)}"
    if not imported.files:
        raise InvalidInputError(f"{reason}; {lacks[0]}")
    output.fields["files"] = paths = write_new_files(options.folder, imported.files)
    output.say(f"Wrote {short_list(paths)}.")
    return Result(status="partial", reason=reason) if lacks else Result(status="success")


def _read(options: Namespace) -> Imported:
    files = options.files
    if all(map(xml.has_xml_suffix, files)):
        domain = options.domain and load_domain_file(find_file("domain", options.domain))
        return import_xml(files, list(map(Path, options.subtrees)), domain)
    if len(files) > 2 or any(map(xml.has_xml_suffix, files)):
        raise InvalidInputError("give XML files, or a PDDL domain and perhaps one problem")
    if options.domain or options.subtrees:
        raise InvalidInputError("--domain and --subtrees go with XML")
    require_extra("pddl", "unified_planning", "PDDL")
    from bt_llm.exchange.pddl.importing import import_pddl

    return import_pddl(*files)
