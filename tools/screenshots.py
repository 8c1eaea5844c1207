"""Save a whole lesson, as JupyterLab shows it 1280 pixels wide, in numbered PNG files.

python3 run.py --group ci tools/screenshots.py NOTEBOOK DIRECTORY [--no-run] [--dark]
"""

import argparse
import sys
from pathlib import Path

import lab
from playwright.sync_api import Page

OVERLAP_PIXELS = 60  # Repeated from the previous page, so that every line is whole on some page.


def save_pages(page: Page, output_directory: Path, prefix: str) -> list[Path]:
    """Save each page of the open notebook, and delete any earlier pages named with `prefix`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    for stale_path in output_directory.glob(f"{prefix}-page[0-9][0-9].png"):
        stale_path.unlink()
    viewport = page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
    paths = []
    top = 0
    while True:
        viewport.evaluate("(element, top) => { element.scrollTop = top; }", top)
        page.wait_for_timeout(300)  # Cells are painted as they come into view.
        path = output_directory / f"{prefix}-page{len(paths) + 1:02}.png"
        page.screenshot(path=path)
        paths.append(path)
        visible_height = viewport.evaluate("element => element.clientHeight")
        if top + visible_height >= viewport.evaluate("element => element.scrollHeight"):
            return paths
        top += visible_height - OVERLAP_PIXELS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebook", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--no-run", action="store_true", help="show the stored outputs, untrusted")
    parser.add_argument("--dark", action="store_true", help="use JupyterLab's dark theme")
    parser.add_argument("--height", type=int, default=1200, help="of the window (default: 1200)")
    args = parser.parse_args()
    if not args.notebook.is_file():
        parser.error(f"there is no file {args.notebook}")

    with lab.open_lesson(args.notebook, args.height) as page:
        if args.dark:
            lab.run_command(page, "apputils:change-theme", theme="JupyterLab Dark")
            page.wait_for_selector("body[data-jp-theme-light=false]", state="attached")
            page.wait_for_selector("#jupyterlab-splash", state="detached")
        if not args.no_run:
            lab.run_all_cells(page)
        print(*save_pages(page, args.directory, args.notebook.stem), sep="\n")
        if errors := lab.get_errors(page):
            sys.exit("The lesson shows errors or warnings:\n" + "\n".join(errors))


if __name__ == "__main__":
    main()
