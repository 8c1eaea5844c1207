"""Keep the Chinese edition consistent with the English one. See docs/contributing.md.

python3 run.py tools/translate.py COMMAND [NAME...]

A catalogue's NAME is a lesson's number (03), a subpackage (plots), website or glossary.
"""

import argparse
import base64
import sys
from pathlib import Path

import nbformat
from translating import checks, edition, lessons
from translating.catalogue import get_catalogue, list_catalogue_names
from translating.messages import LITERAL

# Each command returns its errors, and its docstring is its help text.


def update_edition(args: argparse.Namespace) -> list[str]:
    """update the catalogues, and build the .mo file, the lessons and the glossary"""
    for name in args.names:
        get_catalogue(name).save()
    edition.write_output(edition.MO_PATH, edition.compile_catalogues())
    errors = check_catalogues(args)
    source_paths = lessons.get_source_paths()
    for name in args.names:
        if name == lessons.GLOSSARY:
            output_path = lessons.get_translation_path(source_paths[name])
            edition.write_output(output_path, edition.build_glossary().encode())
        elif name in source_paths:
            errors += edition.update_lesson(name, args.force)
    return errors


def check_catalogues(args: argparse.Namespace) -> list[str]:
    """list each translation that is missing, stale or inconsistent with its English"""
    return [error for name in args.names for error in get_catalogue(name).check()]


def print_status(args: argparse.Namespace) -> list[str]:
    """count what is left to translate"""
    for name in args.names:
        catalogue = get_catalogue(name)
        untranslated = catalogue.get_untranslated()
        word_count = sum(len(message.english.split()) for message in untranslated)
        print(f"{name}: {len(untranslated)} of {len(catalogue.entries)} to do, {word_count} words")
    return []


def print_untranslated(args: argparse.Namespace) -> list[str]:
    """print the entries that are missing or stale, each with its id and its kind"""
    for catalogue in map(get_catalogue, args.names):
        messages = catalogue.entries if args.all else catalogue.get_untranslated()
        for message in messages:
            kind = message.context or ""
            if not message.is_from_notebook:
                kind = f"message {kind}".strip()
            location = f"  «{message.location}»" if message.location else ""
            print(f"@{message.id} [{kind}] {message.source_text}{location}")

            entry = catalogue.entries[message]
            if entry.previous_id:
                print(f"  [English before] {entry.previous_id[0]}")
            if chinese := catalogue.get_chinese(message):
                print(f"  [{'stale' if entry.fuzzy else 'Chinese'}] {chinese}")
    return []


def merge_translations(args: argparse.Namespace) -> list[str]:
    """read `@id Chinese` lines from a file into a catalogue, and check them"""
    catalogue = get_catalogue(args.names[0])
    errors = catalogue.merge(args.file.read_text(encoding="utf-8-sig"))
    if args.keep_literals:
        lines = [
            f"@{message.id} ="
            for message in catalogue.entries
            if message.context == LITERAL and not catalogue.get_chinese(message)
        ]
        errors += catalogue.merge("\n".join(lines))
    catalogue.save()
    print_status(args)
    return errors


def preview_lessons(args: argparse.Namespace) -> list[str]:
    """run lessons from the catalogues in a scratch directory, and print their outputs"""
    errors = []
    for name in filter(str.isdecimal, args.names):
        path = edition.preview_lesson(name)
        if path is None:
            errors.append(f"{name} did not run.")
            continue
        for index, cell in enumerate(nbformat.read(path, as_version=4).cells):
            if not cell.get("outputs"):
                continue
            print(f"[{index}] {checks.extract_output_text(cell)[: args.width]}")
            for output in cell.outputs:
                if image := output.get("data", {}).get("image/png"):
                    edition.write_output(path.with_name(f"{index}.png"), base64.b64decode(image))
        print(f"The notebook, and each cell's image, are in {path.parent}")
        errors += edition.check_outputs(name, path)
    return errors


COMMANDS = {
    "update": update_edition,
    "status": print_status,
    "todo": print_untranslated,
    "merge": merge_translations,
    "check": check_catalogues,
    "preview": preview_lessons,
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    subparsers = parser.add_subparsers(dest="command", required=True)
    for command, function in COMMANDS.items():
        subparser = subparsers.add_parser(command, help=function.__doc__)
        subparser.add_argument("names", metavar="NAME", nargs=1 if command == "merge" else "*")

    parsers = subparsers.choices
    parsers["update"].add_argument("--force", action="store_true", help="run unchanged lessons too")
    parsers["todo"].add_argument("--all", action="store_true", help="print finished entries too")
    parsers["merge"].add_argument("file", type=Path)
    parsers["merge"].add_argument(
        "--keep-literals", action="store_true", help="keep every untranslated literal as it is"
    )
    parsers["preview"].add_argument("--width", type=int, default=300, help="characters per cell")
    return parser


def main() -> None:
    parser = build_parser()
    args = parser.parse_args()
    known_names = list_catalogue_names()
    args.names = [name.zfill(2) for name in args.names] or known_names
    for name in args.names:
        if name not in known_names:
            parser.error(f"there is no catalogue {name}. Choose from: {' '.join(known_names)}")
    if args.command == "merge" and not args.file.is_file():
        parser.error(f"there is no file {args.file}")
    if errors := COMMANDS[args.command](args):
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
