# SPDX-License-Identifier: MIT
"""Brings every catalogue in line with the source's messages. Tags as arguments start new ones."""

import sys
from pathlib import Path

from babel import Locale
from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

import newsletter_service
from newsletter_service.core.languages.language import CATALOGUES

SOURCE = Path(newsletter_service.__file__).parent
# The console is only in English.
EXTRACTORS = [("console/**", "ignore"), ("**.py", "python"), ("*/templates/**.html", "jinja2")]


def source_messages() -> Catalog:
    messages = Catalog()
    options = {pattern: {"silent": "false"} for pattern, _ in EXTRACTORS}
    for path, _, message, _, _ in extract_from_dir(SOURCE, EXTRACTORS, options):
        messages.add(message, locations=[(path, 0)])
    return messages


def update(path: Path, messages: Catalog) -> None:
    if path.exists():
        with path.open("rb") as file:
            catalogue = read_po(file)
    else:
        locale = Locale.parse(path.stem, sep="-")
        header = f"# SPDX-License-Identifier: MIT\n# {locale.english_name}."
        catalogue = Catalog(locale, header_comment=header, fuzzy=False)
        catalogue.project, catalogue.version = "lfx-newsletter", ""
        catalogue.msgid_bugs_address = catalogue.last_translator = catalogue.language_team = ""
    catalogue.update(messages, no_fuzzy_matching=True, update_creation_date=False)
    with path.open("wb") as file:
        write_po(
            file, catalogue, 100, sort_by_file=True, ignore_obsolete=True, include_lineno=False
        )


def main() -> None:
    messages = source_messages()
    for path in {*CATALOGUES.glob("*.po"), *(CATALOGUES / f"{tag}.po" for tag in sys.argv[1:])}:
        update(path, messages)


if __name__ == "__main__":
    main()
