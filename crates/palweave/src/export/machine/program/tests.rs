//! Errors, warnings and sizes, which the emulator tests do not cover.

use super::context::ProgramContext;
use super::*;
use crate::error::TargetError;
use crate::export::machine::stream::tests::build_random_scene;
use crate::scene::{Blit, BlitSequence, CycleRange, Mode, SceneData};
use crate::warning::ExportWarning;
use crate::{Bitmap, Error, Rgba, Size, Target, Warning};

type Writer = fn(&Scene, &WriteOptions) -> Result<EncodedOutput>;

fn write_program(writer: Writer, data: SceneData) -> Result<EncodedOutput> {
    writer(&Scene::new(data)?, &WriteOptions::default())
}

fn build_random_bitmap(width: usize, height: usize, bits: u8, seed: u64) -> Bitmap {
    let mut random = fastrand::Rng::with_seed(seed);
    Bitmap::from_fn(Size::new_unchecked(width, height), |_, _| {
        random.u8(..) & bits
    })
}

/// Blits a whole screen into `planes` in each of `blank_count` blanks. `select_source` returns the
/// cel and source position for a blank.
fn build_blitted_scene(
    target: &'static Target,
    cels: Vec<Bitmap>,
    planes: u8,
    blank_count: usize,
    select_source: impl Fn(usize) -> (usize, [i32; 2]),
) -> SceneData {
    let mut data = build_random_scene(target, 1);
    let build_blit = |n: usize| Blit {
        at: n as f64 / data.target.refresh_rate,
        cel: select_source(n).0,
        from: select_source(n).1,
        size: [320, 200],
        to: [0, 0],
        planes,
        mask: None,
    };
    data.blit_sequence = BlitSequence {
        cels,
        blits: (0..blank_count).map(build_blit).collect(),
        period: blank_count as f64 / data.target.refresh_rate,
    };
    data.bitmap = Bitmap::filled(Size::new_unchecked(320, 200), 0);
    data
}

#[test]
fn scenes_that_exceed_a_machine_are_refused_with_the_reason() {
    use ExportError::{AmbiguousExecutable, DiskFull, ProgramTooLarge, SceneMismatch};
    let get_error = |writer: Writer, data| match write_program(writer, data) {
        Err(Error::Export(error)) => error,
        other => panic!("expected an export error, got {other:?}"),
    };
    let wide = SceneData {
        bitmap: Bitmap::filled(Size::new_unchecked(320, 200), 0),
        ..build_random_scene(Target::VGA, 1)
    };
    let error = get_error(write_gba_rom, wide);
    assert!(matches!(
        error,
        SceneMismatch(TargetError::ScreenTooSmall { .. })
    ));
    let mut ham = build_random_scene(Target::AMIGA_OCS, 1);
    ham.mode = Mode::Ham6;
    ham.palettes[0].truncate(16);
    let error = get_error(write_atari_program, ham);
    assert!(matches!(
        error,
        SceneMismatch(TargetError::NoHamMode { .. })
    ));
    let error = get_error(write_executable, build_random_scene(Target::ST, 1));
    assert_eq!(
        error,
        AmbiguousExecutable {
            target: Target::ST.name
        }
    );
    let build_cels = || {
        (0..14)
            .map(|n| build_random_bitmap(320, 200, 255, n))
            .collect()
    };
    let build_animation =
        |target| build_blitted_scene(target, build_cels(), 255, 14, |n| (n, [0, 0]));
    let error = get_error(write_executable, build_animation(Target::VGA));
    assert!(matches!(
        error,
        ProgramTooLarge {
            max_kilobytes: 560,
            ..
        }
    ));
    let error = get_error(write_amiga_disk, build_animation(Target::AMIGA_AGA));
    assert!(matches!(error, DiskFull { .. }));
}

#[test]
fn a_foreign_scene_gets_the_first_target_that_shows_it() {
    let cases: [(Writer, _, _, _); 3] = [
        (write_amiga_disk, Target::STE, Target::AMIGA_OCS, false),
        (write_amiga_disk, Target::VGA, Target::AMIGA_AGA, false),
        (write_atari_program, Target::RGB24, Target::FALCON, true),
    ];
    for (writer, source, expected, is_rounded) in cases {
        let warnings = write_program(writer, build_random_scene(source, 1))
            .unwrap()
            .warnings;
        let target = expected.name;
        assert_eq!(
            warnings,
            [ExportWarning::TargetChanged { target, is_rounded }.into()]
        );
    }
}

#[test]
fn delayed_palette_writes_and_frame_overruns_give_warnings() {
    let build_cycling = |high| SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(0, high, 10.0)],
        ..build_random_scene(Target::VGA, 1)
    };
    assert_eq!(
        write_program(write_dos_program, build_cycling(127))
            .unwrap()
            .warnings,
        []
    );
    let expected = ExportWarning::PaletteWritesDelayed {
        change_count: 129,
        max_write_count: 128,
    };
    assert_eq!(
        write_program(write_dos_program, build_cycling(128))
            .unwrap()
            .warnings,
        [expected.into()]
    );
    let cels = vec![build_random_bitmap(320, 200, 15, 1)];
    let data = build_blitted_scene(Target::ST, cels, 15, 4, |n| (0, [n as i32, 0]));
    assert!(matches!(
        write_program(write_atari_program, data).unwrap().warnings[..],
        [Warning::Export(ExportWarning::FrameOverrun { .. })]
    ));
}

#[test]
fn a_scrolling_plane_fits_the_memory_and_frame_time_of_an_st() {
    for (blank_count, [x, y]) in [(320, [1, 0]), (200, [0, 1]), (200, [0, -1])] {
        let cels = vec![build_random_bitmap(320, 200, 8, 1)];
        let data = build_blitted_scene(Target::ST, cels, 8, blank_count, |n| {
            (0, [x * n as i32, y * n as i32])
        });
        let output = write_program(write_atari_program, data).unwrap();
        assert_eq!(output.warnings, []);
        assert!(output.bytes.len() < 330_000, "{}", output.bytes.len());
    }
}

#[test]
fn the_border_gets_a_dark_entry_and_the_picture_stays_the_same() {
    let mut data = build_random_scene(Target::ST, 1);
    data.palettes[0][9] = Rgba::BLACK;
    data.bitmap = build_random_bitmap(16, 16, 15, 1);
    data.cycle_ranges = vec![CycleRange::from_bounds(0, 5, 10.0)];
    let scene = Scene::new(data).unwrap();
    let prepared = ProgramContext::new(&scene, Platform::Atari).unwrap().scene;
    assert_eq!(prepared.palette_at(0.35)[0], Rgba::BLACK);
    assert_eq!(prepared.cycle_ranges[0].contiguous_span(), Some((1, 6)));
    assert_eq!(prepared.render(0.35), scene.render(0.35));
}

#[test]
fn a_gba_rom_warns_that_its_logo_is_empty() {
    let output = write_program(write_gba_rom, build_random_scene(Target::GBA, 1)).unwrap();
    assert_eq!(output.bytes[0x04..0xa0], [0; 156]);
    assert_eq!(output.warnings, [ExportWarning::GbaLogoMissing.into()]);
}

#[test]
fn an_oversized_scene_on_its_own_target_is_told_to_resize() {
    let data = SceneData {
        bitmap: Bitmap::filled(Size::new_unchecked(320, 512), 0),
        ..build_random_scene(Target::AMIGA_OCS, 1)
    };
    let message = write_program(write_amiga_disk, data)
        .unwrap_err()
        .to_string();
    assert!(message.contains("320x256; resize or crop"), "{message}");
}
