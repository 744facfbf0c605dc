//! Compares palweave with other decoders, on the corpus and on the files that it writes.

use super::{distance, gradient, shell, stripes, with_stripes};
use crate::support::{Sandbox, get_corpus_path};
use Check::{Exact, Excluded, Near, SameRegions};
use palweave::scene::{Repeat, SceneData, Timeline};
use palweave::{Picture, Rgba, Scene};
use std::collections::HashMap;
use std::path::PathBuf;

const FFMPEG: &str = "ffmpeg -v error -i $f -fps_mode passthrough -pix_fmt rgba -f rawvideo -";
const MAGICK: &str = "convert $f -coalesce -depth 8 rgba:-";
const ILBM: &str = "ilbmtoppm -adjustcolors $f | convert - -depth 8 rgba:-";
const PCX: &str = "pcxtoppm $f | convert - -depth 8 rgba:-";
const NEO: &str = "neotoppm $f | convert - -depth 8 rgba:-";
const PI1: &str = "pi1toppm $f | convert - -depth 8 rgba:-";
const PC1: &str = "pc1toppm $f | convert - -depth 8 rgba:-";

/// Returns the maximum channel difference between `pictures` and the first frames from `decoder`.
fn measure_difference(sandbox: &Sandbox, file: &str, decoder: &str, pictures: &[&Picture]) -> u8 {
    let mut reference = shell(sandbox, &format!("f={file}; {decoder}"));
    let mut actual: Vec<u8> = pictures
        .iter()
        .flat_map(|p| p.as_bytes())
        .copied()
        .collect();
    reference.truncate(actual.len());
    for (actual, reference) in actual.chunks_mut(4).zip(reference.chunks_mut(4)) {
        // Ignore the colour of fully transparent pixels. netpbm outputs no alpha channel.
        if actual[3] == 0 && (reference[3] == 0 || decoder.contains("toppm")) {
            actual.copy_from_slice(reference);
        }
    }
    distance(&actual, &reference)
}

/// Returns the files in every group directory of the corpus, sorted.
fn list_corpus_files() -> Vec<PathBuf> {
    let list_directory = |directory: PathBuf| {
        std::fs::read_dir(directory)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let groups = list_directory(get_corpus_path("")).filter(|path| path.is_dir());
    let mut paths: Vec<_> = groups.flat_map(list_directory).collect();
    paths.sort();
    paths
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_in_the_corpus_opens_and_converts() {
    let sandbox = Sandbox::new();

    let paths = list_corpus_files();
    assert!(paths.len() > 140);
    for path in paths {
        let input = shlex::try_quote(path.to_str().unwrap()).unwrap();
        let info = sandbox.run_json(&format!("info {input}"));
        if info["kind"] == "scene"
            || info["frames"].as_u64() > Some(1) && !input.contains("cartoon")
        {
            // Frames have no ranges, so `--speed 0` stops the ranges of the scene compared with
            // them.
            let speed = u8::from(info["kind"] == "scene");
            sandbox.run_successfully(&format!("convert {input} -o out.json --speed {speed}"));
            sandbox.run_successfully(&format!("render {input} --at 0.405 -o expected.png"));
            let [actual, expected] = [
                sandbox.read_scene("out.json").render(0.405),
                sandbox.read_picture("expected.png"),
            ];
            assert!(
                actual.map(Rgba::over_black) == expected.map(Rgba::over_black),
                "{input}"
            );
        }
    }
}

/// How a corpus file is checked against another decoder.
#[derive(Clone, Copy)]
enum Check {
    /// Every channel equals the decoder's.
    Exact(&'static str),
    /// No channel differs from the decoder's by more than the tolerance, for the stated reason.
    Near(&'static str, u8, &'static str),
    /// The decoder has the wrong palette, for the stated reason. Pixels of one colour must still
    /// have one colour in its output.
    SameRegions(&'static str, &'static str),
    /// No decoder is a valid reference, for the stated reason.
    Excluded(&'static str),
}

const FOUR_BIT: &str = "ffmpeg does not expand four-bit colours";
const ST_ROUNDING: &str = "netpbm rounds the ST's three-bit levels differently";
const STE_BIT: &str = "netpbm drops the STE's extra bit";

/// A corpus group, a file name prefix and its check. The first row that matches a file applies.
#[rustfmt::skip]
const CORPUS_CHECKS: &[(&str, &str, Check)] = &[
    ("acbm", "", Exact(FFMPEG)),
    ("anim", "cartoon-iss634.webp", Near(MAGICK, 1, "alpha blending rounds differently")),
    ("anim", "", Exact(FFMPEG)),
    ("aseprite", "", Excluded("ffmpeg, netpbm and ImageMagick do not read Aseprite files")),
    ("bmp", "", Exact(FFMPEG)),
    ("canvascycle", "", Excluded("only Canvas Cycle's own player reads the format")),
    ("degas", "evolutn", Near(PI1, 1, ST_ROUNDING)),
    ("degas", "eunmiisa", Near(PC1, 18, STE_BIT)),
    ("degas", "", Near(PI1, 18, STE_BIT)),
    ("flic", "hopper", Excluded("ffmpeg decodes no frame from this GIMP export")),
    ("flic", "", Exact(FFMPEG)),
    ("game-assets", "", Exact(FFMPEG)),
    ("iff-anim", "", Exact(FFMPEG)),
    ("ilbm-24bit", "", Exact(FFMPEG)),
    ("ilbm-brush", "", Exact(FFMPEG)),
    ("ilbm-cycling", "", Exact(ILBM)),
    ("ilbm-ehb", "Bryce", Near(FFMPEG, 15, FOUR_BIT)),
    ("ilbm-ehb", "", Exact(ILBM)),
    ("ilbm-ham", "fashion", Near(FFMPEG, 15, FOUR_BIT)),
    ("ilbm-ham", "glass", Near(FFMPEG, 15, FOUR_BIT)),
    ("ilbm-ham", "kde-ham8", Exact(ILBM)),
    ("ilbm-ham", "", Near(FFMPEG, 3, "ffmpeg does not hold the low two bits in a HAM8 modify")),
    ("ilbm-mask", "", Exact(ILBM)),
    ("ilbm-other", "RASTERS.", Excluded("ffmpeg and netpbm ignore the per-line palettes of RAST")),
    ("ilbm-other", "RASTERSP.", Excluded("the file has a palette and no pixels")),
    ("ilbm-other", "", Exact(ILBM)),
    ("ilbm-st-vdat", "", Exact(FFMPEG)),
    ("kodak", "", Exact(FFMPEG)),
    ("neo", "new", Near(NEO, 18, STE_BIT)),
    ("neo", "", Near(NEO, 1, ST_ROUNDING)),
    ("palettes", "", Excluded("palette files have no pixels")),
    ("pbm", "cyotek", Excluded("its odd-width rows are padded: netpbm fails, and ffmpeg shifts them")),
    ("pbm", "", Exact(ILBM)),
    ("pcx", "CGA", SameRegions(FFMPEG, "ffmpeg reads the CGA palette selector as colours")),
    ("pcx", "animals", SameRegions(FFMPEG, "ffmpeg reads a palette from a version 3 header, which has none")),
    ("pcx", "test-bpp1", Exact(PCX)),
    ("pcx", "", Exact(FFMPEG)),
    ("pixel-scenes", "", Exact(FFMPEG)),
    ("sprites-rgba", "", Exact(FFMPEG)),
    ("tga", "", Exact(FFMPEG)),
];

/// Returns the index of the row of [`CORPUS_CHECKS`] that applies to a file.
fn find_check_index(group: &str, file_name: &str) -> Option<usize> {
    CORPUS_CHECKS
        .iter()
        .position(|&(row_group, prefix, _)| row_group == group && file_name.starts_with(prefix))
}

#[test]
fn unknown_corpus_group_has_no_check() {
    assert_eq!(find_check_index("animals", "a.gif"), None);
    assert!(find_check_index("anim", "a.gif").is_some());
}

/// Whether all pixels that have one colour in `picture` also have one colour in `reference`.
fn has_same_regions(picture: &Picture, reference: &[u8]) -> bool {
    assert_eq!(picture.as_bytes().len(), reference.len());
    let mut reference_colors = HashMap::new();
    let mut pairs = picture.pixels().iter().zip(reference.chunks(4));
    pairs.all(|(color, reference)| *reference_colors.entry(color).or_insert(reference) == reference)
}

#[test]
#[ignore = "needs the corpus, ffmpeg, netpbm and ImageMagick"]
fn corpus_files_match_their_reference_decoders() {
    let sandbox = Sandbox::new();
    let mut is_check_used = [false; CORPUS_CHECKS.len()];
    for path in list_corpus_files() {
        let [group, name] =
            [path.parent().unwrap(), &path].map(|path| path.file_name().unwrap().to_str().unwrap());
        let index = find_check_index(group, name)
            .unwrap_or_else(|| panic!("{group}/{name} has no row in CORPUS_CHECKS"));
        is_check_used[index] = true;
        let read_frames = || {
            sandbox.write(name, std::fs::read(&path).unwrap());
            match sandbox.read_document(name) {
                palweave::Document::Scene(scene) => scene.render(0.0).into(),
                other => other.into_frames().unwrap(),
            }
        };
        let compare =
            |decoder| measure_difference(&sandbox, name, decoder, &read_frames().pictures());
        match CORPUS_CHECKS[index].2 {
            Exact(decoder) => assert_eq!(compare(decoder), 0, "{group}/{name}"),
            Near(decoder, tolerance, reason) => {
                let difference = compare(decoder);
                assert!(
                    difference <= tolerance,
                    "{group}/{name} differs by {difference}; {tolerance} is allowed because {reason}"
                );
            }
            SameRegions(decoder, reason) => {
                let frames = read_frames();
                let reference = shell(&sandbox, &format!("f={name}; {decoder}"));
                assert!(
                    has_same_regions(&frames[0].picture, &reference),
                    "{group}/{name} has different regions; its colours are not compared because {reason}"
                );
            }
            Excluded(reason) => println!("{group}/{name} is not compared: {reason}"),
        }
    }
    for ((group, prefix, _), is_used) in CORPUS_CHECKS.iter().zip(is_check_used) {
        assert!(is_used, "no corpus file matches {group}/{prefix}");
    }
}

#[test]
#[ignore = "needs ffmpeg, netpbm and ImageMagick"]
fn other_decoders_read_written_files() {
    let sandbox = with_stripes();
    let still = stripes().render(0.0);
    for (name, decoder, tolerance) in [
        ("a.iff", FFMPEG, 0),
        ("a.iff", ILBM, 0),
        ("pbm:a.lbm", FFMPEG, 0),
        ("a.pcx", PCX, 0),
        ("a.bmp", FFMPEG, 0),
        ("a.png", MAGICK, 0),
        ("a.neo", NEO, 18),
        ("a.pi1", PI1, 18),
        ("a.pc1", PC1, 18),
    ] {
        sandbox.run_successfully(&format!("convert in.json -o {name}"));
        let file = name.rsplit(':').next().unwrap();
        assert!(
            measure_difference(&sandbox, file, decoder, &[&still]) <= tolerance,
            "{name}"
        );
    }
    let mut fading = SceneData {
        cycle_ranges: Vec::new(),
        target: palweave::Target::RGB24,
        ..stripes().into_data()
    };
    fading.palettes.push(
        fading.palettes[0]
            .iter()
            .map(|c| c.map(|v| v / 3))
            .collect(),
    );
    fading.timeline = Timeline::uniform(2, 0.0, 0.6, Repeat::Loop);
    let mut sparse = stripes().into_data();
    sparse.cycle_ranges[0].cells.truncate(3);
    for scene in [
        stripes(),
        Scene::new(fading).unwrap(),
        Scene::new(sparse).unwrap(),
    ] {
        sandbox.save_scene("in.json", &scene);
        sandbox.run_successfully("convert in.json --fps 25 -o a.gif -o a.apng -o a.flc");
        let sequence = palweave::animation::FrameSequence::new(&scene, 25.0).unwrap();
        let frames: Vec<_> = sequence
            .frames
            .iter()
            .map(|frame| scene.render(frame.start_time))
            .collect();
        for (name, decoder) in [
            ("a.gif", FFMPEG),
            ("a.gif", MAGICK),
            ("a.apng", FFMPEG),
            ("a.flc", FFMPEG),
        ] {
            assert_eq!(
                measure_difference(&sandbox, name, decoder, &Vec::from_iter(&frames)),
                0,
                "{name}"
            );
        }
    }
    sandbox.run_successfully(&format!(
        "convert {} -o b.flc",
        get_corpus_path("anim/pixel-3balls.gif").display()
    ));
    let frames = sandbox.read_document("b.flc").into_frames().unwrap();
    assert_eq!(
        measure_difference(&sandbox, "b.flc", FFMPEG, &frames.pictures()),
        0
    );
}

#[test]
#[ignore = "needs netpbm and ImageMagick"]
fn uncommon_encodings_are_read() {
    let sandbox = Sandbox::new();
    sandbox.save_picture("in.png", &gradient(99));
    for (command, tolerance) in [
        ("convert in.png -interlace PNG png48:-", 0),
        ("convert in.png -quality 98 -interlace JPEG jpeg:-", 6),
        ("convert in.png -quality 98 -sampling-factor 2x2 jpeg:-", 8),
        ("convert in.png -quality 98 -colorspace CMYK jpeg:-", 10),
        ("convert in.png -quality 98 webp:-", 12),
        ("convert in.png ppm:- | ppmtopcx -24bit", 0),
    ] {
        sandbox.write("generated", shell(&sandbox, command));
        let difference = distance(
            sandbox.read_picture("generated").as_bytes(),
            gradient(99).as_bytes(),
        );
        assert!(difference <= tolerance, "{command}: {difference}");
    }
    shell(
        &sandbox,
        "convert in.png ppm:- | ppmtoilbm -hamforce -hamplanes 7 >ham7",
    );
    assert!(measure_difference(&sandbox, "ham7", ILBM, &[&sandbox.read_picture("ham7")]) <= 7);
}

#[test]
#[ignore = "needs GrafX2, Xvfb, xdotool and ImageMagick"]
fn grafx2_cycles_written_ranges() {
    let sandbox = with_stripes();
    sandbox.run_successfully("convert in.json -o a.iff -o a.png");
    let render_top_row =
        |step: usize| stripes().render(step as f64 / 10.0).as_bytes()[..320 * 4].to_vec();
    sandbox.write("still", render_top_row(0));
    // Waits for the picture, presses the key for cycling, and prints the next three top rows.
    let script = r#"
        HOME=$PWD XDG_CONFIG_HOME=$PWD grafx2 "$1" >/dev/null 2>&1 &
        trap "kill -9 $!" EXIT
        wait_until_row() {
            for _ in $(seq 300); do
                import -window root -crop 320x1+0+0 -depth 8 rgba:row
                eval "$1" && return
                sleep 0.1
            done
            exit 1
        }
        wait_until_row 'cmp -s row still'
        xdotool mousemove 200 100 sleep 1 key ctrl+grave
        for _ in 1 2 3; do
            cp row last
            wait_until_row '! cmp -s row last'
            cat row
        done"#;
    sandbox.write("watch.sh", script);
    for name in ["a.iff", "a.png"] {
        let rows = shell(
            &sandbox,
            &format!("xvfb-run -a -s '-screen 0 640x480x24' bash watch.sh {name}"),
        );
        let steps = rows
            .chunks(320 * 4)
            .filter_map(|row| (0..15).find(|&step| render_top_row(step) == row));
        assert_eq!(steps.count(), 3, "{name}");
    }
}
