//! The test scenes for every emulator: one from each command, and two with edge cases.

use crate::support::{Sandbox, get_repository_path};
use palweave::scene::{Blit, BlitSequence, Cell, CycleRange, Motion, Repeat, SceneData, Timeline};
use palweave::{Bitmap, Rgba, Scene, Size, Target};

/// A program, and what it must show.
pub struct TestCase {
    /// The file's name without its extension.
    pub name: String,
    pub scene: Scene,
    /// The number of blanks to compare, which is more than one loop.
    pub blank_count: usize,
}

/// A name, the command, and the seconds to compare. Loops last whole blanks at 50 and 70 Hz.
type CaseSpec = (&'static str, &'static str, f64);

#[rustfmt::skip]
const COMMON_CASES: &[CaseSpec] = &[
    ("weave", "weave day.png night.png --effort 1 --hold 0.1 --fade 0.3", 1.0),
    ("fade", "fade boat.png --from black --to white --steps 8 --repeat ping-pong --hold 0 --fade 0.3", 1.4),
    ("cycle", "cycle vortex.gif --effort 1", 1.2),
    ("flow", "flow greys.png --mask water.png --direction right --effort 1 --content photo", 0.6),
    ("stars", "generate starfield", 0.6),
    ("tunnel", "generate tunnel", 0.8),
    ("slides", "slideshow day.png night.png planet.png --effort 1 --hold 0.6 --fade 0.1", 3.0),
];

#[rustfmt::skip]
const ATARI_ST_CASES: &[CaseSpec] = &[
    ("layer", "layers greys.png:3 block.png:1 --path 40,68:100,60 --speed 200 --blend over,under,between,tint --hold 0.2 --fade 0.1", 1.6),
    ("scroll", "layers greys.png:3 tile.png:1 --scroll 50,50 --blend tint", 0.8),
];

#[rustfmt::skip]
const AMIGA_CASES: &[CaseSpec] = &[
    ("ham", "ham planet.png --effort 1", 0.2),
    ("bob", "bob planet.png walker.png walker.png --sheet 24x40 --effort 1 --path 2=-10,40:40,50 --path 3=30,30:0,70 --speed 200", 1.2),
];

/// Writes every case for `target` as `NAME.extension`.
pub fn write_cases(sandbox: &Sandbox, target: &str, extension: &str, flags: &str) -> Vec<TestCase> {
    for sample in std::fs::read_dir(get_repository_path("crates/palweave-cli/samples")).unwrap() {
        let sample = sample.unwrap();
        sandbox.copy(&sample.path(), sample.file_name().to_str().unwrap());
    }
    let target = Target::from_name(target).unwrap();
    let target_cases = match target.name {
        "st" | "ste" => ATARI_ST_CASES,
        "amiga-ocs" | "amiga-aga" => AMIGA_CASES,
        _ => &[],
    };
    let write_case = |name: &str, command: &str, seconds: f64| {
        let outputs = format!("-o {name}.json -o {name}.{extension} {flags}");
        let summary = sandbox.run_json(&format!("{command} --target {} {outputs}", target.name));
        // A frame that overruns is shown twice, so the frame sequence could not match.
        let warnings = summary["notes"].as_array().unwrap();
        assert!(
            !format!("{warnings:?}").contains("slow down"),
            "{name}: {warnings:?}"
        );
        let scene = sandbox.read_scene(&format!("{name}.json"));
        assert!(
            scene.is_animated() || name == "ham",
            "{name} is not animated"
        );
        TestCase {
            name: name.into(),
            scene,
            blank_count: (seconds * target.refresh_rate) as usize,
        }
    };
    let specs = COMMON_CASES.iter().chain(target_cases);
    let mut cases: Vec<TestCase> = specs.map(|r| write_case(r.0, r.1, r.2)).collect();
    for (name, data) in [
        ("ranges", build_range_scene(target)),
        ("blits", build_blit_scene(target)),
    ] {
        sandbox.save_scene("built.json", &Scene::new(data).unwrap());
        cases.push(write_case(
            name,
            "convert built.json",
            50.0 / target.refresh_rate,
        ));
    }
    cases
}

/// A random bitmap that uses every entry, with two random palettes.
fn build_random_scene(target: &'static Target, size: Size) -> SceneData {
    let mut random = fastrand::Rng::with_seed(1);
    let mut generate_color = |_| Rgba::rgb(random.u8(..), random.u8(..), random.u8(..));
    let palettes = [0, 1].map(|_| (0..target.entry_count).map(&mut generate_color).collect());
    SceneData {
        palettes: palettes.to_vec(),
        ..SceneData::still(target, build_random_bitmap(target, size, 0), Vec::new())
    }
}

fn build_random_bitmap(target: &Target, size: Size, seed: u64) -> Bitmap {
    let mut random = fastrand::Rng::with_seed(seed);
    Bitmap::from_fn(size, |_, _| random.usize(..target.entry_count) as u8)
}

/// Every kind of range, under a fade, on the largest screen. It loops in 24 blanks.
fn build_range_scene(target: &'static Target) -> SceneData {
    let blank_duration = 1.0 / target.refresh_rate;
    let build_range = |n: usize| {
        let (low, length) = (4 * n as u8, [4, 3, 2, 3][n % 4]);
        let mut range = CycleRange::from_bounds(
            low,
            low + (length - 1),
            target.refresh_rate / [3.0, 2.0][n % 2],
        );
        range.motion = [Motion::Forward, Motion::Reverse, Motion::PingPong][n % 3];
        range.blend = n % 8 == 1;
        if n == 2 {
            range
                .cells
                .extend([Cell::Entry(11), Cell::Color(Rgba::WHITE)]);
        }
        range
    };
    SceneData {
        cycle_ranges: (0..target.entry_count / 4).map(build_range).collect(),
        timeline: Timeline::uniform(2, 2.0 * blank_duration, 10.0 * blank_duration, Repeat::Loop),
        ..build_random_scene(target, *target.screens.last().unwrap())
    }
}

/// Blits at every shift that wrap, clip and mask, on a picture smaller than the screen.
fn build_blit_scene(target: &'static Target) -> SceneData {
    let mut random = fastrand::Rng::with_seed(2);
    let screen = target.screens[0];
    let size = Size::new(screen.width() - 6, screen.height() - 9).unwrap();
    let cels = [(37, 21), (16, 5), (9, 7)].map(|(w, h)| Size::new(w, h).unwrap());
    let mut cels: Vec<Bitmap> = (1..)
        .zip(cels)
        .map(|(n, s)| build_random_bitmap(target, s, n))
        .collect();
    cels[2] = cels[2].map(|pixel| pixel & 1);
    let build_blit = |n: usize| Blit {
        at: (n / 2) as f64 / target.refresh_rate,
        cel: n % 2,
        from: [random.i32(-50..50), random.i32(-50..50)],
        size: match n {
            7 => [400, 3],
            _ => [random.u16(1..40), random.u16(1..12)],
        },
        to: match n {
            4 | 7 => [-5, -1],
            9 => [size.width() as i32 - 7, 20],
            _ => [random.i32(0..60), random.i32(0..24)],
        },
        planes: random.usize(1..target.entry_count) as u8,
        mask: random.bool().then_some(2),
    };
    let blit_sequence = BlitSequence {
        cels,
        blits: (0..42).map(build_blit).collect(),
        period: 21.0 / target.refresh_rate,
    };
    SceneData {
        blit_sequence,
        ..build_random_scene(target, size)
    }
}
