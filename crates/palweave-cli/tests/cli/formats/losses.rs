//! Each feature of a scene either survives a format or is named in a warning.

use palweave::format::{Format, Reading, WriteOptions};
use palweave::limits::Budget;
use palweave::picture::{ScreenMode, Tag};
use palweave::scene::{Blit, BlitSequence, Cell, CycleRange, Motion, Repeat, SceneData, Timeline};
use palweave::warning::FormatWarning as Loss;
use palweave::{Bitmap, Document, Rgba, Scene, Size, Target, Warning};
use std::num::{NonZeroU16, NonZeroU32};

/// A feature: its name, the edit that adds it, and the warnings that report its loss.
type FeatureCase = (&'static str, fn(&mut SceneData), fn(&Loss) -> bool);

fn add_palette(data: &mut SceneData) {
    data.palettes
        .push(data.palettes[0].iter().rev().copied().collect());
    data.timeline = Timeline::uniform(2, 0.4, 0.0, Repeat::Loop);
}

fn add_range(data: &mut SceneData, cells: &[u8], motion: Motion, blend: bool) {
    data.cycle_ranges.push(CycleRange {
        cells: cells.iter().copied().map(Cell::Entry).collect(),
        rate: 5.0,
        motion,
        blend,
    });
}

fn add_blit(data: &mut SceneData) {
    data.blit_sequence = BlitSequence {
        cels: vec![Bitmap::filled(Size::new(1, 1).unwrap(), 9)],
        blits: vec![Blit {
            at: 0.4,
            cel: 0,
            from: [0, 0],
            size: [3, 1],
            to: [0, 0],
            planes: 255,
            mask: None,
        }],
        period: 0.8,
    };
}

fn add_tag(data: &mut SceneData) {
    let mut tag = Tag::default();
    tag.name = "idle".into();
    (data.metadata.tags, data.metadata.frame_durations) = (vec![tag], vec![0.8]);
}

#[rustfmt::skip]
const FEATURES: &[FeatureCase] = &[
    ("palettes", add_palette,
     |loss| matches!(loss, Loss::PalettesDropped | Loss::TimingDropped | Loss::TimelineScaledToDay { .. })),
    ("range", |data| add_range(data, &[0, 1], Motion::Forward, false),
     |loss| matches!(loss, Loss::CyclingDropped)),
    ("five ranges", |data| (1..6).for_each(|n| add_range(data, &[2 * n, 2 * n + 1], Motion::Forward, false)),
     |loss| matches!(loss, Loss::CyclingDropped | Loss::RangesDropped { .. })),
    ("scattered range", |data| add_range(data, &[12, 14], Motion::Forward, false),
     |loss| matches!(loss, Loss::CyclingDropped | Loss::ScatteredRangesDropped)),
    ("ping-pong", |data| add_range(data, &[1, 2, 3, 4], Motion::PingPong, false),
     |loss| matches!(loss, Loss::CyclingDropped | Loss::PingPongDropped | Loss::PingPongShifted)),
    ("blending", |data| add_range(data, &[5, 6], Motion::Forward, true),
     |loss| matches!(loss, Loss::CyclingDropped | Loss::BlendingDropped)),
    ("blit", add_blit, |loss| matches!(loss, Loss::BlitSequenceDropped)),
    ("transparency", |data| data.palettes[0][13].a = 0, |loss| matches!(loss, Loss::TransparencyDropped)),
    ("two transparent entries", |data| (data.palettes[0][13].a, data.palettes[0][15].a) = (0, 0),
     |loss| matches!(loss, Loss::TransparencyDropped | Loss::ExtraTransparentEntriesDropped)),
    ("partial transparency", |data| data.palettes[0][7].a = 99,
     |loss| matches!(loss, Loss::PartialTransparencyDropped)),
    ("pixel aspect", |data| data.metadata.pixel_aspect = Some([2, 1].map(|v| NonZeroU16::new(v).unwrap())),
     |loss| matches!(loss, Loss::PixelAspectDropped)),
    ("screen mode", |data| data.metadata.screen_mode = Some(ScreenMode { hires: true, interlace: true }),
     |loss| matches!(loss, Loss::ScreenModeDropped)),
    ("play count", |data| { add_blit(data); data.metadata.play_count = NonZeroU32::new(3) },
     |loss| matches!(loss, Loss::BlitSequenceDropped | Loss::AlwaysLoops)),
    ("one play", |data| { add_blit(data); data.blit_sequence.period = 0.0 },
     |loss| matches!(loss, Loss::BlitSequenceDropped | Loss::AlwaysLoops)),
    ("tags", add_tag, |loss| matches!(loss, Loss::TagsDropped)),
];

/// Sixteen stripes in colours that every picture format holds.
fn create_plain_data() -> SceneData {
    let bitmap = Bitmap::from_fn(Size::new(320, 200).unwrap(), |x, _| (x % 16) as u8);
    let palette = (0..16).map(|i| Rgba::rgb(i * 17, 17, 255)).collect();
    SceneData::still(Target::RGB24, bitmap, palette)
}

/// The losses that writing `scene` reports, and the document that is read back.
fn write_and_read(format: &Format, scene: &Scene) -> (Vec<Loss>, Document) {
    let options = WriteOptions {
        fps: Some(50.0),
        ..WriteOptions::default()
    };
    let output = format.write(scene, &options).unwrap();
    let budget = Budget::default();
    let mut reading = Reading {
        extension: format.extensions[0],
        keep_indices: true,
        ..Reading::new(&budget)
    };
    let losses = output
        .warnings
        .into_iter()
        .filter_map(|warning| match warning {
            Warning::Format(loss) => Some(loss),
            _ => None,
        });
    (
        losses.collect(),
        palweave::read(&output.bytes, &mut reading).unwrap().0,
    )
}

/// Whether `document` shows what `scene` does and has its metadata.
fn is_equivalent(scene: &Scene, document: &Document) -> bool {
    let normalize = |color: Rgba| {
        if color.a == 0 {
            Rgba::TRANSPARENT
        } else {
            color
        }
    };
    let has_equal_pictures = [0.0, 0.1, 0.3, 0.5, 0.7, 1.1, 1.3].iter().all(|&time| {
        let (expected, actual) = (scene.render(time), document.render(time).unwrap());
        // A stored rate is rounded, which shifts a blend slightly.
        (expected.row(0).iter().zip(actual.row(0))).all(|(&a, &b)| {
            let [a, b] = [a, b].map(normalize);
            a.r.abs_diff(b.r) <= 1 && (a.g, a.b, a.a) == (b.g, b.b, b.a)
        })
    });
    let (expected, actual) = (&scene.metadata, document.metadata().unwrap());
    has_equal_pictures
        && (expected.get_pixel_aspect_ratio())
            .is_none_or(|r| actual.get_pixel_aspect_ratio() == Some(r))
        && expected.screen_mode == actual.screen_mode
        && expected
            .play_count
            .is_none_or(|count| actual.play_count == Some(count))
        && expected.tags.len() == actual.tags.len()
}

/// The picture formats whose main file can be read back alone.
fn list_readable_formats() -> impl Iterator<Item = &'static Format> {
    palweave::formats().filter(|format| {
        format.can_read() && format.can_write() && !format.is_palette_only() && format.name != "raw"
    })
}

#[test]
fn a_feature_gets_a_warning_exactly_when_it_is_lost() {
    let mut failures = Vec::new();
    for (name, add_feature, is_reported_by) in FEATURES {
        let mut data = create_plain_data();
        add_feature(&mut data);
        let scene = Scene::new(data).unwrap();
        for format in list_readable_formats() {
            let (losses, document) = write_and_read(format, &scene);
            if is_equivalent(&scene, &document) == losses.iter().any(is_reported_by) {
                failures.push(format!("{name} in {}: {losses:?}", format.name));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_scene_with_everything_gets_every_warning() {
    let mut data = create_plain_data();
    let features = || FEATURES.iter().filter(|feature| feature.0 != "one play");
    features().for_each(|feature| feature.1(&mut data));
    let scene = Scene::new(data).unwrap();
    for (name, add_feature, is_reported_by) in features() {
        let mut data = create_plain_data();
        add_feature(&mut data);
        let single = Scene::new(data).unwrap();
        for format in list_readable_formats() {
            let is_reported = |warning: &Warning| matches!(warning, Warning::Format(loss) if is_reported_by(loss));
            if format.find_losses(&single).iter().any(is_reported) {
                let (losses, _) = write_and_read(format, &scene);
                assert!(
                    losses.iter().any(is_reported_by),
                    "{name} in {}",
                    format.name
                );
            }
        }
    }
}

#[test]
fn exports_report_their_losses_too() {
    let mut data = create_plain_data();
    add_tag(&mut data);
    data.bitmap = data.bitmap.crop(0, 0, Size::new(16, 4).unwrap(), 0);
    let has_no_scene = |format: &Format| ["c-player", "tiny-starfield"].contains(&format.name);
    let exports = palweave::formats().filter(|f| !f.can_read() && !f.is_video && !has_no_scene(f));
    for format in exports {
        data.target = format.targets.first().unwrap_or(&Target::RGB24);
        let scene = Scene::new(data.clone()).unwrap();
        let output = format.write(&scene, &WriteOptions::default()).unwrap();
        assert!(
            output.warnings.contains(&Loss::TagsDropped.into()),
            "{}",
            format.name
        );
    }
}
