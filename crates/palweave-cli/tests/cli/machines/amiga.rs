//! Programs and disks in FS-UAE, with its built-in AROS in place of Kickstart.
//!
//! FS-UAE drops frames on a busy machine, so a long consecutive run cannot be required.
//! Instead every change must be captured once with its previous and next frame.

use super::scenes::{self, TestCase};
use super::screen::{ChildGuard, Display, FrameHash, wait_until};
use super::{copy_harness_file, run_tool};
use crate::support::Sandbox;
use palweave::picture::ScreenMode;
use palweave::scene::{Blit, BlitSequence, SceneData};
use palweave::{Bitmap, Rgba, Scene, Size, Target};
use std::collections::HashSet;
use std::io::Read;
use std::process::Stdio;

const SETTINGS: &str = "[fs-uae]\nkickstart_file = internal\nbase_dir = .\n\
    floppy_drive_speed = 0\nfloppy_drive_volume = 0\nbsdsocket_library = 0\nnetwork_card = 0\n\
    zoom = full\nwindow_width = 160\nwindow_height = 128\nvideo_sync = 1\n\
    assume_refresh_rate = 50\nlow_latency_vsync = 0\ninitial_input_grab = 0\n\
    automatic_input_grab = 0\nkeyboard_key_m = action_joy_0_fire_button\n\
    keyboard_key_s = action_save_state_1\nstate_dir = states\n";

/// The timeout, in frames, for a program to start, to show every change, or to exit.
const TIMEOUT_FRAMES: usize = 10_000;

struct AmigaEmulator<'a> {
    sandbox: &'a Sandbox,
    emulator: ChildGuard,
    display: Display,
}

impl<'a> AmigaEmulator<'a> {
    fn boot(sandbox: &'a Sandbox, model: &str, drive: &str, path: &str) -> Self {
        Self::boot_with_step(sandbox, model, drive, path, 2)
    }

    /// Captures every `step`th pixel of a 640x512 screen in each direction.
    fn boot_with_step(
        sandbox: &'a Sandbox,
        model: &str,
        drive: &str,
        path: &str,
        step: usize,
    ) -> Self {
        copy_harness_file(sandbox, "capture.c");
        run_tool(
            sandbox,
            &format!(
                "gcc -O2 -Wall -Werror -DSTEP={step} -shared -fPIC capture.c -o capture.so -ldl"
            ),
        );
        let path = sandbox.path(path);
        let machine = format!("amiga_model = {model}\n{drive} = {}\n", path.display());
        sandbox.write("a.fs-uae", [SETTINGS, &machine].concat());
        let display = Display::new();
        let line = "LD_PRELOAD=$PWD/capture.so exec fs-uae a.fs-uae 3>&1 >/dev/null 2>&1";
        let mut shell = display.create_command(sandbox, "sh");
        let emulator = shell.args(["-c", line]).stdout(Stdio::piped()).spawn();
        Self {
            sandbox,
            emulator: ChildGuard(emulator.unwrap()),
            display,
        }
    }

    fn read_frame(&mut self, case: &TestCase) -> FrameHash {
        let mut frame = vec![0; 320 * 256 * 4];
        let pipe = self.emulator.0.stdout.as_mut().unwrap();
        pipe.read_exact(&mut frame).expect("a frame from FS-UAE");
        case.hash_screen(|x, y| [2, 1, 0].map(|channel| frame[4 * (320 * y + x) + channel]))
    }

    /// Reads frames until every change has been captured, and asserts that each is a valid frame.
    fn check_playback(&mut self, case: &TestCase) {
        let name = &case.name;
        let expected = case.compute_expected_hashes(self.sandbox, case.blank_count);
        // A loop may be longer than `blank_count`, so the valid frames are extended on demand.
        let mut valid_hashes: HashSet<FrameHash> = expected.iter().copied().collect();
        let mut is_extended = false;
        let mut changes: HashSet<&[FrameHash]> =
            expected.windows(3).filter(|w| w[0] != w[1]).collect();
        // A scene may start with a blank screen, which the system also shows.
        let blank_screens = [0, 255].map(|v| case.hash_screen(|_, _| [v; 3]));
        let has_started =
            |hash: &FrameHash| valid_hashes.contains(hash) && !blank_screens.contains(hash);
        let first = (0..TIMEOUT_FRAMES)
            .map(|_| self.read_frame(case))
            .find(has_started);
        let mut window = [first.unwrap_or_else(|| panic!("{name} never showed")); 3];
        for frame_index in 0..TIMEOUT_FRAMES {
            let current = self.read_frame(case);
            if !valid_hashes.contains(&current) && !std::mem::replace(&mut is_extended, true) {
                valid_hashes.extend(case.compute_expected_hashes(self.sandbox, 1500));
            }
            assert!(
                valid_hashes.contains(&current),
                "{name} showed a wrong frame after {frame_index}"
            );
            window = [window[1], window[2], current];
            changes.remove(&window[..]);
            if changes.is_empty() && frame_index >= 10 {
                return;
            }
        }
        panic!("{name} never showed {} of its changes", changes.len());
    }

    /// Whether the motor of drive DF0 is running, according to a saved state.
    fn is_motor_on(&mut self, case: &TestCase) -> bool {
        self.display.send_input(self.sandbox, "FS-UAE", "key s");
        let path = self.sandbox.path("states/Saved State 1.uss");
        let read_flags = || {
            let state = std::fs::read(&path).ok()?;
            let chunk_offset = state.windows(4).position(|name| name == b"DSK0")?;
            // The flags follow the chunk's 12-byte header and the drive's 4-byte ID.
            state.get(chunk_offset + 16).copied()
        };
        wait_until("a saved state", || {
            self.read_frame(case);
            read_flags().is_some()
        });
        read_flags().unwrap() & 1 != 0
    }

    /// Holds `key` down until the program exits.
    fn stop_program(&mut self, case: &TestCase, key: &str) {
        self.display
            .send_input(self.sandbox, "FS-UAE", &format!("keydown {key}"));
        let marker_path = self.sandbox.path(&format!("disk/{}.done", case.name));
        let has_exited =
            (0..TIMEOUT_FRAMES).any(|_| (self.read_frame(case), marker_path.exists()).1);
        assert!(has_exited, "{} did not end", case.name);
        self.display
            .send_input(self.sandbox, "FS-UAE", &format!("keyup {key}"));
    }
}

fn check_all_cases(target: &str, model: &str) {
    let sandbox = Sandbox::new();
    let cases = scenes::write_cases(&sandbox, target, "exe", "");
    std::fs::create_dir_all(sandbox.path("disk/s")).unwrap();
    let mut startup_sequence = Vec::new();
    for TestCase { name, .. } in &cases {
        sandbox.write(
            &format!("disk/{name}"),
            sandbox.read(&format!("{name}.exe")),
        );
        startup_sequence.push(format!("SYS:{name}\necho >SYS:{name}.done\n"));
    }
    sandbox.write("disk/s/startup-sequence", startup_sequence.concat());
    let mut amiga = AmigaEmulator::boot(&sandbox, model, "hard_drive_0", "disk");
    for case in &cases {
        amiga.check_playback(case);
        // M is the left mouse button, which would also end any program that came after.
        let is_last = cases.last().is_some_and(|last| last.name == case.name);
        amiga.stop_program(case, if is_last { "m" } else { "space" });
    }
    drop(amiga);

    // This program is large enough to need extension blocks.
    sandbox.run_successfully("convert weave.json -o weave.adf");
    let mut amiga = AmigaEmulator::boot(&sandbox, model, "floppy_drive_0", "weave.adf");
    amiga.check_playback(&cases[0]);
    assert!(!amiga.is_motor_on(&cases[0]), "the floppy motor is running");
}

#[test]
#[ignore = "needs FS-UAE, Xvfb and xdotool"]
fn every_scene_plays_on_an_amiga_500() {
    check_all_cases("amiga-ocs", "A500");
}

#[test]
#[ignore = "needs FS-UAE, Xvfb and xdotool"]
fn every_scene_plays_on_an_amiga_1200() {
    check_all_cases("amiga-aga", "A1200");
}

/// Noise that fills the screen of `mode`, with one blit near the bottom right corner.
fn build_full_screen_scene(target: &'static Target, mode: ScreenMode, entry_count: usize) -> Scene {
    let mut random = fastrand::Rng::with_seed(1);
    let (width, height) = (320 << u8::from(mode.hires), 256 << u8::from(mode.interlace));
    let palette = (0..entry_count).map(|_| Rgba::from([(); 3].map(|()| random.u8(..))));
    let palette = palette.collect();
    let [bitmap, cel] = [(width, height), (50, 41)].map(|(width, height)| {
        let size = Size::new(width, height).unwrap();
        Bitmap::from_fn(size, |_, _| random.usize(..entry_count) as u8)
    });
    let mut data = SceneData::still(target, bitmap, palette);
    data.metadata.screen_mode = Some(mode);
    data.blit_sequence = BlitSequence {
        cels: vec![cel],
        blits: vec![Blit {
            at: 0.2,
            cel: 0,
            from: [0, 0],
            size: [50, 41],
            to: [width as i32 - 53, height as i32 - 44],
            planes: (entry_count - 1) as u8,
            mask: None,
        }],
        period: 0.0,
    };
    Scene::new(data).unwrap()
}

#[test]
#[ignore = "needs FS-UAE and Xvfb"]
fn hires_and_interlaced_scenes_fill_the_screen() {
    for (model, target, hires, interlace, entry_count) in [
        ("A500", Target::AMIGA_OCS, true, false, 16),
        ("A500", Target::AMIGA_OCS, false, true, 32),
        ("A1200", Target::AMIGA_AGA, true, true, 256),
    ] {
        let (sandbox, mode) = (Sandbox::new(), ScreenMode { hires, interlace });
        let scene = build_full_screen_scene(target, mode, entry_count);
        sandbox.save_scene("scene.json", &scene);
        sandbox.run_successfully("convert scene.json -o scene.adf");
        let expected = scene.render(1.0);
        let is_expected_pixel = |(index, pixel): (usize, &[u8])| {
            let position = (
                (index % 640) >> u8::from(!hires),
                (index / 640) >> u8::from(!interlace),
            );
            target.levels.snap(Rgba::rgb(pixel[2], pixel[1], pixel[0])) == expected[position]
        };
        let mut amiga =
            AmigaEmulator::boot_with_step(&sandbox, model, "floppy_drive_0", "scene.adf", 1);
        let pipe = amiga.emulator.0.stdout.as_mut().unwrap();
        let mut frame = vec![0; 640 * 512 * 4];
        let is_shown = (0..TIMEOUT_FRAMES).any(|_| {
            pipe.read_exact(&mut frame).expect("a frame from FS-UAE");
            frame.chunks(4).enumerate().all(is_expected_pixel)
        });
        assert!(is_shown, "{mode:?} never showed on the {model}");
    }
}
