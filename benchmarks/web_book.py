"""Measure a built book's total size, its largest page and the latency of its explorers.

python3 run.py tools/book.py html site
python3 run.py --group benchmarks benchmarks/web_book.py site
"""

import statistics
import sys
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools"))
import lab

OPEN_SPOILERS_SCRIPT = """
document.querySelectorAll(".spoiler").forEach((spoiler) => spoiler.open = true)
"""
LOAD_IMAGES_SCRIPT = """Promise.all([...document.images].map((image) => {
  image.loading = "eager";
  return image.decode();
}))"""
# Each step is timed from the input event until the new images are inserted and decoded.
TIME_SLIDERS_SCRIPT = """async () => {
  const latencies = [];
  for (const input of document.querySelectorAll(".explorer input[type=range]")) {
    const explorer = input.closest(".explorer");
    input.focus();
    for (let index = 0; index <= input.max; index++) {
      await new Promise((resolve) => setTimeout(resolve, 50));
      const start = performance.now();
      input.value = index;
      input.dispatchEvent(new Event("input"));
      await new Promise((resolve) => {
        new MutationObserver(resolve).observe(explorer.querySelector(".view"), { childList: true });
        if (explorer.ariaBusy === "false") resolve();
      });
      await Promise.all([...explorer.querySelectorAll("img")].map((image) => image.decode()));
      latencies.push(performance.now() - start);
    }
  }
  return latencies;
}"""


def get_size_mb(files: Iterable[Path]) -> float:
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


def main(site_directory: Path) -> None:
    page_sizes: dict[Path, float] = {}
    latencies: list[float] = []
    requested_urls: set[str] = set()
    with lab.open_browser() as page:
        page.on("request", lambda request: requested_urls.add(request.url))
        for file in sorted(site_directory.glob("**/notebooks/*.html")):
            requested_urls.clear()
            page.goto(file.as_uri())
            page.evaluate(OPEN_SPOILERS_SCRIPT)
            page.evaluate(LOAD_IMAGES_SCRIPT)
            paths = (
                Path(url2pathname(urlsplit(url).path)) for url in requested_urls if "file:" in url
            )
            page_sizes[file.relative_to(site_directory)] = get_size_mb(paths)
            latencies += page.evaluate(TIME_SLIDERS_SCRIPT)
    largest_page = max(page_sizes, key=page_sizes.__getitem__)
    print(f"Site: {get_size_mb(site_directory.rglob('*')):.1f} MB")
    largest_size = page_sizes[largest_page]
    print(f"Heaviest page, every picture loaded: {largest_page}, {largest_size:.2f} MB")
    median = statistics.median(latencies)
    percentile_95 = statistics.quantiles(latencies, n=20)[-1]
    print(f"{len(latencies)} steps: median {median:.0f} ms, 95th percentile {percentile_95:.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
