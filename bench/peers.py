"""Prints palweave's quality and speed beside other tools', on a directory of pictures."""

import argparse
import base64
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import faiss
import imagequant
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage
from sklearn.cluster import KMeans

ROOT = Path(__file__).resolve().parent.parent
PALWEAVE = ROOT / "target/release/palweave"
JUDGE = ROOT / "bench/judge/target/release/judge"

Pixels = NDArray[np.uint8]
# A tool goes from PNG files to its own format, which is timed, and returns a renderer for that.
Renderer = Callable[[], list[Pixels]]
Tool = Callable[[list[Path], int], Renderer]


def load_pixels(path: Path) -> Pixels:
    return np.array(Image.open(path).convert("RGB"))


def run_palweave(files: list[Path], color_count: int, effort: int) -> Renderer:
    output_path = files[0].with_suffix(".json")
    flags = [f"--colors={color_count}", f"--effort={effort}", "--quiet", f"--output={output_path}"]
    subprocess.run([PALWEAVE, "weave", *files, *flags], check=True)

    def render() -> list[Pixels]:
        scene = json.loads(output_path.read_text())
        shape = (scene["height"], scene["width"])
        indices = np.frombuffer(base64.b64decode(scene["pixels"]), np.uint8)
        tables = (bytes.fromhex("".join(p).replace("#", "")) for p in scene["palettes"])
        palettes = (np.frombuffer(table, np.uint8).reshape(-1, 3) for table in tables)
        return [palette[indices.reshape(shape)] for palette in palettes]

    return render


def run_k_means(files: list[Path], color_count: int, with_faiss: bool) -> Renderer:
    stack = np.stack([load_pixels(file) for file in files], axis=2)
    tracks = stack.reshape(-1, 3 * len(files)).astype(np.float32)
    if with_faiss:
        model = faiss.Kmeans(tracks.shape[1], color_count, min_points_per_centroid=1)
        model.train(tracks)
        means, labels = model.centroids, model.assign(tracks)[1]
    else:
        model = KMeans(color_count, n_init=1, random_state=0).fit(tracks)
        means, labels = model.cluster_centers_, model.labels_
    palette = np.rint(means).astype(np.uint8)
    return lambda: list(np.moveaxis(palette[labels].reshape(stack.shape), 2, 0))


def run_libimagequant(files: list[Path], color_count: int) -> Renderer:
    """Several pictures share the index bits equally, which is the classic method."""
    colors_per_picture = 2 ** ((color_count.bit_length() - 1) // len(files))
    opened = (Image.open(file).convert("RGBA") for file in files)
    results = [imagequant.quantize_pil_image(p, 1.0, colors_per_picture) for p in opened]
    return lambda: [np.array(result.convert("RGB")) for result in results]


def run_quantette(files: list[Path], color_count: int) -> Renderer:
    output_path = files[0].with_suffix(".quantette.png")
    subprocess.run([JUDGE, "quantette", files[0], str(color_count), output_path], check=True)
    return lambda: [load_pixels(output_path)]


def run_netpbm(files: list[Path], color_count: int) -> Renderer:
    output_path = files[0].with_suffix(".ppm")
    ppm_bytes = subprocess.check_output(["pngtopnm", files[0]])
    command = ["pnmquant", "-quiet", "-floyd", str(color_count)]
    output_path.write_bytes(subprocess.check_output(command, input=ppm_bytes))
    return lambda: [load_pixels(output_path)]


PALWEAVE_TOOLS: dict[str, Tool] = {
    "palweave": partial(run_palweave, effort=5),
    "palweave `--effort 1`": partial(run_palweave, effort=1),
}
FAISS_TOOLS: dict[str, Tool] = {"faiss k-means": partial(run_k_means, with_faiss=True)}
MULTI_PICTURE_TOOLS: dict[str, Tool] = {
    **PALWEAVE_TOOLS,
    **FAISS_TOOLS,
    "scikit-learn k-means": partial(run_k_means, with_faiss=False),
    "bit split, libimagequant": run_libimagequant,
}
SINGLE_PICTURE_TOOLS: dict[str, Tool] = {
    **PALWEAVE_TOOLS,
    "libimagequant": run_libimagequant,
    "quantette": run_quantette,
    "netpbm": run_netpbm,
}


def compute_psnr(error: NDArray[np.floating]) -> float:
    return float(-10 * np.log10(np.mean(np.square(error))))


def blur_pixels(pixels: Pixels) -> NDArray[np.floating]:
    """Applies a Gaussian blur with a sigma of one pixel in linear light (gamma 2.2)."""
    linear = ndimage.gaussian_filter((pixels / 255) ** 2.2, 1, axes=(0, 1))
    return np.asarray(linear ** (1 / 2.2))


def compute_scores(file: Path, actual: Pixels) -> tuple[float, float, float]:
    expected, output_path = load_pixels(file), file.with_suffix(".shown.png")
    Image.fromarray(actual).save(output_path, compress_level=0)
    return (
        float(subprocess.check_output([JUDGE, "score", file, output_path])),
        compute_psnr(blur_pixels(expected) - blur_pixels(actual)),
        compute_psnr(expected / 255 - actual / 255),
    )


def print_comparison(
    case: str, groups: list[list[Path]], color_count: int, tools: dict[str, Tool]
) -> None:
    for name, tool in tools.items():
        seconds = []
        results: dict[Path, tuple[float, float, float]] = {}
        for files in groups:
            # Some libraries' threads spin for a while after a job, which would slow the next.
            time.sleep(0.1)
            start = time.perf_counter()
            render = tool(files, color_count)
            seconds.append(time.perf_counter() - start)
            if files[0] not in results:
                results |= {
                    f: compute_scores(f, actual) for f, actual in zip(files, render(), strict=True)
                }
        figures = " | ".join(f"{mean:.1f}" for mean in np.mean([*results.values()], axis=0))
        print(f"| {case} | {name} | {figures} | {1000 * np.median(seconds):.0f} |", flush=True)
        case = ""


def save_contact_sheet(files: list[Path], output_path: Path) -> None:
    names = ["bit split, libimagequant", "scikit-learn k-means", "palweave"]
    columns = [np.vstack(MULTI_PICTURE_TOOLS[name](files, 256)()) for name in names]
    sheet = ImageOps.scale(Image.fromarray(np.hstack(columns)), 2, Image.Resampling.NEAREST)
    sheet = ImageOps.expand(sheet, (0, 36, 0, 0))
    for column, name in enumerate(names):
        ImageDraw.Draw(sheet).text((column * 640 + 8, 4), name, font_size=24)
    sheet.save(output_path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, nargs="+", help="a directory, or its files")
    parser.add_argument("--sheet", type=Path, help="only draw the first two, three ways")
    options = parser.parse_args()
    paths = [f for p in options.pictures for f in (sorted(p.iterdir()) if p.is_dir() else [p])]
    readable = Image.registered_extensions()
    photos = [Image.open(p).convert("RGB") for p in paths if p.suffix.lower() in readable]
    if len(photos) < (2 if options.sheet else 4):
        parser.error("give at least four pictures")
    for manifest in ("Cargo.toml", "bench/judge/Cargo.toml"):
        build = ["cargo", "build", "--release", "--quiet", f"--manifest-path={ROOT / manifest}"]
        subprocess.run(build, check=True)

    with tempfile.TemporaryDirectory() as directory:

        def save_fitted(
            name: str, pictures: list[Image.Image], size: tuple[int, int]
        ) -> list[Path]:
            files = [Path(directory, f"{name}{index}.png") for index in range(len(pictures))]
            for picture, file in zip(pictures, files, strict=True):
                ImageOps.fit(picture, size, Image.Resampling.LANCZOS).save(file)
            return files

        small = save_fitted("small", photos, (320, 200))
        if options.sheet:
            save_contact_sheet(small[:2], options.sheet)
            return
        print("| Pictures, entries | Tool | SSIMULACRA2 | Blurred PSNR | PSNR | ms |")
        print("|---|---|--:|--:|--:|--:|")
        for count, color_count in ((2, 256), (4, 256), (2, 32), (1, 256), (1, 32), (1, 16)):
            groups = [
                small[index : index + count] for index in range(0, len(small) - count + 1, count)
            ]
            print_comparison(
                f"{count}, {color_count}",
                groups,
                color_count,
                MULTI_PICTURE_TOOLS if count > 1 else SINGLE_PICTURE_TOOLS,
            )
        first = load_pixels(small[0])
        pan = [Image.fromarray(np.roll(first, 2 * index, axis=1)) for index in range(32)]
        print_comparison(
            "32 of a pan, 256",
            [save_fitted("pan", pan, (320, 200))] * 5,
            256,
            PALWEAVE_TOOLS | FAISS_TOOLS,
        )
        large = save_fitted("large", photos[:2], (1920, 1080))
        print_comparison("2 of 1920x1080, 256", [large] * 5, 256, PALWEAVE_TOOLS | FAISS_TOOLS)


if __name__ == "__main__":
    main()
