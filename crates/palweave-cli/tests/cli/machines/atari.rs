//! Programs in Hatari, with a minimal ROM (`harness/rom.s`) in place of TOS.

use super::scenes::{self, TestCase};
use super::{copy_harness_file, run_tool};
use crate::support::Sandbox;
use image::RgbImage;
use std::collections::HashSet;

/// Returns every frame from power-on. A key is pressed after the program's frame `blank_count`.
fn record_frames(
    sandbox: &Sandbox,
    name: &str,
    machine: &str,
    blank_count: usize,
    line_count: usize,
) -> Vec<RgbImage> {
    let is_falcon = machine.starts_with("falcon");
    copy_harness_file(sandbox, "rom.s");
    sandbox.write("TEST.PRG", sandbox.read(&format!("{name}.prg")));
    // The high word of the _VDO cookie.
    let video_type = if is_falcon {
        3
    } else {
        u8::from(machine.starts_with("ste"))
    };
    let symbols = format!(
        "--defsym IS_FALCON={} --defsym VIDEO_TYPE={video_type} --defsym KEY_FRAME={blank_count}",
        u8::from(is_falcon)
    );
    let assemble = "m68k-linux-gnu-as -m68000 --register-prefix-optional rom.s -o rom.o";
    run_tool(sandbox, &format!("{assemble} {symbols}"));
    run_tool(sandbox, "m68k-linux-gnu-objcopy -O binary rom.o rom.img");

    let screenshots = tempfile::tempdir_in(sandbox.path("")).unwrap();
    let directory = screenshots.path().file_name().unwrap().display();
    sandbox.write(
        "each.ini",
        "b VBL ! VBL :trace :quiet :file screenshot.ini\n",
    );
    sandbox.write(
        "screenshot.ini",
        format!("screenshot {directory}/\"VBL\".bmp\n"),
    );
    let model = if is_falcon {
        "--cpulevel 3 --cpuclock 16 --dsp none --memsize 4 --aspect off"
    } else {
        "--memsize 1"
    };
    // Loading a program from the ROM takes up to 40 blanks.
    let total_blank_count = blank_count + 50;
    let line = format!(
        "env SDL_VIDEODRIVER=dummy SDL_AUDIODRIVER=dummy timeout 200 hatari --machine {machine} \
         {model} --tos rom.img --patch-tos off --fast-boot on --sound off --mic off \
         --statusbar off --drive-led off --borders off --zoom 1 --max-width 384 \
         --max-height {line_count} --frameskips 0 --fast-forward on --confirm-quit off \
         --alert-level fatal --run-vbls {total_blank_count} --parse each.ini"
    );
    run_tool(sandbox, &line);
    let read_screenshot =
        |blank| image::open(screenshots.path().join(format!("${blank:x}.bmp"))).ok();
    (0..=total_blank_count)
        .filter_map(read_screenshot)
        .map(image::DynamicImage::into_rgb8)
        .collect()
}

fn hash_frames(case: &TestCase, frames: &[RgbImage]) -> Vec<u64> {
    let size = (
        case.get_screen_size().width() as u32,
        case.get_screen_size().height() as u32,
    );
    // Hatari shows the ST's top level as 238.
    let expand_level = |v: u8| match case.scene.target.name {
        "st" => case.scene.target.levels.level_value(v / 34),
        _ => v,
    };
    let hash_frame = |frame: &RgbImage| {
        if frame.dimensions() == size {
            case.hash_screen(|x, y| frame[(x as u32, y as u32)].0.map(expand_level))
        } else {
            0
        }
    };
    frames.iter().map(hash_frame).collect()
}

fn check_all_cases(target: &str) {
    let sandbox = Sandbox::new();
    for case in scenes::write_cases(&sandbox, target, "prg", "") {
        let machine = format!("{target} --monitor rgb");
        let line_count = case.get_screen_size().height();
        let frames = record_frames(
            &sandbox,
            &case.name,
            &machine,
            case.blank_count + 2,
            line_count,
        );
        let actual = hash_frames(&case, &frames);
        case.check_frames(&sandbox, &actual, 0);

        let (last, desktop) = (frames.last().unwrap(), &frames[..20]);
        let colors: HashSet<_> = last.pixels().collect();
        let is_restored = colors.len() > 2 && desktop.contains(last);
        assert!(is_restored, "{} left the screen changed", case.name);
    }
}

#[test]
#[ignore = "needs Hatari"]
fn every_scene_plays_on_the_st() {
    check_all_cases("st");
}

#[test]
#[ignore = "needs Hatari"]
fn every_scene_plays_on_the_ste() {
    check_all_cases("ste");
}

#[test]
#[ignore = "needs Hatari"]
fn every_scene_plays_on_the_falcon() {
    check_all_cases("falcon");
}

#[test]
#[ignore = "needs Hatari"]
fn a_falcon_program_prints_a_message_on_other_machines() {
    let sandbox = Sandbox::new();
    sandbox.run_successfully("generate tunnel --target falcon -o a.prg");
    for machine in ["st --monitor rgb", "ste --monitor rgb"] {
        let frames = record_frames(&sandbox, "a", machine, 10, 200);
        let is_white = |pixel: &image::Rgb<u8>| pixel.0.iter().all(|&value| value >= 238);
        assert!(frames.last().unwrap().pixels().all(is_white), "{machine}");
    }
}

#[test]
#[ignore = "needs Hatari"]
fn a_falcon_keeps_its_speed_on_a_vga_monitor() {
    let sandbox = Sandbox::new();
    sandbox.run_successfully("generate tunnel --target falcon --rate 25 -o a.json -o a.prg");
    let case = TestCase {
        name: "a".into(),
        scene: sandbox.read_scene("a.json"),
        blank_count: 40,
    };
    let at_50 = case.compute_expected_hashes(&sandbox, 50);
    let at_60: Vec<_> = (0..48).map(|blank| at_50[blank * 5 / 6]).collect();
    let actual = hash_frames(
        &case,
        &record_frames(&sandbox, "a", "falcon --monitor vga", 50, 200),
    );
    assert!(actual.windows(48).any(|run| run == at_60));
}

#[test]
#[ignore = "needs Hatari"]
fn the_tiny_starfield_moves_four_planes_of_stars() {
    let sandbox = Sandbox::new();
    sandbox.run_successfully("generate starfield --target falcon -o tiny-starfield:stars.prg");
    let file = sandbox.read("stars.prg");
    assert!(file.len() - 28 - 4 <= 126);
    let frames = record_frames(&sandbox, "stars", "falcon --monitor rgb", 70, 200);
    let [.., before, after] = &frames[..] else {
        panic!("no frames");
    };
    let lit_count = after.pixels().filter(|pixel| pixel.0 != [0; 3]).count();
    assert!((2500..3100).contains(&lit_count), "{lit_count} stars");
    for (speed, grey) in [(1, 60), (2, 125), (3, 190), (4, 255)] {
        let stars = before
            .enumerate_pixels()
            .filter(|(x, _, p)| p.0 == [grey; 3] && *x < 316);
        let moved: Vec<_> = stars
            .map(|(x, y, _)| after[(x + speed, y)].0[0] >= grey)
            .collect();
        assert!(
            moved.len() > 200 && !moved.contains(&false),
            "plane {speed}"
        );
    }
    let distinct_rows: HashSet<Vec<_>> = after.rows().map(Vec::from_iter).collect();
    assert!(
        distinct_rows.len() > 120,
        "only {} different rows",
        distinct_rows.len()
    );
}
