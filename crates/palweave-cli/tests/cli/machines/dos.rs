//! Programs in `DOSBox`, which records every frame.

use super::run_tool;
use super::scenes::{self, TestCase};
use super::screen::{ChildGuard, Display, wait_until};
use crate::support::Sandbox;
use std::process::Stdio;

const SETTINGS: &str = "[sdl]\noutput=surface\nusescancodes=false\nmapperfile=keys.map\n\
    [dosbox]\nmachine=svga_s3\ncaptures=video\n[render]\nframeskip=0\naspect=false\nscaler=none\n\
    [cpu]\ncore=normal\ncycles=fixed 3000\n[mixer]\nnosound=true\n[midi]\nmididevice=none\n\
    [serial]\nserial1=disabled\nserial2=disabled\n[ipx]\nipx=false\n\
    [autoexec]\nmount c .\nc:\ncall run.bat\nexit\n";

/// A .COM program whose exit status is the video mode.
const GET_MODE_PROGRAM: [u8; 8] = [0xb4, 0x0f, 0xcd, 0x10, 0xb4, 0x4c, 0xcd, 0x21];
/// Recording starts a few frames after the mode is set.
const MAX_MISSED_FRAMES: usize = 12;

/// Runs the program `name` for at least `blank_count` blanks, and returns its frames in RGB.
fn record_frames(sandbox: &Sandbox, display: &Display, name: &str, blank_count: usize) -> Vec<u8> {
    let directory = sandbox.path("video");
    std::fs::create_dir(&directory).unwrap();
    sandbox.write("dosbox.conf", SETTINGS);
    sandbox.write("keys.map", "hand_video \"key 118\"\nkey_space \"key 32\"\n");
    sandbox.write("mode.com", GET_MODE_PROGRAM);
    let batch = format!(
        "echo.>video\\ready\r\npause\r\n{name}.exe\r\nmode.com\r\n\
         if errorlevel 4 exit\r\necho.>video\\text\r\n"
    );
    sandbox.write("run.bat", batch);
    let mut dosbox = display.create_command(sandbox, "dosbox");
    dosbox.args(["-conf", "dosbox.conf"]).stdout(Stdio::null());
    let mut dosbox = ChildGuard(dosbox.spawn().expect("dosbox"));

    // Each video mode gets its own file, and the first is the text screen's.
    let text_recording = directory.join("dosbox_000.avi");
    let read_recordings = || {
        let files = std::fs::read_dir(&directory)
            .unwrap()
            .map(|f| f.unwrap().path());
        files
            .filter(|path| *path != text_recording)
            .map(|path| std::fs::read(path).unwrap())
    };
    wait_until("DOS", || directory.join("READY").exists());
    display.send_input(sandbox, "DOSBox", "key v");
    wait_until("the recording", || text_recording.exists());
    display.send_input(sandbox, "DOSBox", "key space");
    wait_until("the frames", || {
        let count_frames = |bytes: Vec<u8>| bytes.windows(4).filter(|tag| tag == b"00dc").count();
        read_recordings().any(|bytes| count_frames(bytes) > blank_count + 2 * MAX_MISSED_FRAMES)
    });
    display.send_input(sandbox, "DOSBox", "key space");
    wait_until("the end", || dosbox.0.try_wait().unwrap().is_some());
    assert!(directory.join("TEXT").exists(), "{name} left mode 13h on");

    let is_320_wide = |bytes: &Vec<u8>| bytes.get(64..68) == Some(&320_u32.to_le_bytes());
    sandbox.write("video.avi", read_recordings().find(is_320_wide).unwrap());
    std::fs::remove_dir_all(&directory).unwrap();
    let decode = "ffmpeg -v error -i video.avi -an -vsync passthrough -f rawvideo -pix_fmt rgb24 -";
    run_tool(sandbox, decode)
}

fn hash_frames(case: &TestCase, frames: &[u8]) -> Vec<u64> {
    let hash_frame =
        |frame: &[u8]| case.hash_screen(|x, y| *frame[3 * (320 * y + x)..].first_chunk().unwrap());
    frames.chunks(320 * 200 * 3).map(hash_frame).collect()
}

#[test]
#[ignore = "needs DOSBox, Xvfb, xdotool and ffmpeg"]
fn every_scene_plays_in_dosbox() {
    let (sandbox, display) = (Sandbox::new(), Display::new());
    for case in scenes::write_cases(&sandbox, "vga", "exe", "--vga-writes 256") {
        let frames = record_frames(&sandbox, &display, &case.name, case.blank_count);
        case.check_frames(&sandbox, &hash_frames(&case, &frames), MAX_MISSED_FRAMES);
    }
}

#[test]
#[ignore = "needs DOSBox, Xvfb, xdotool and ffmpeg"]
fn by_default_a_retrace_gets_128_colours_and_the_next_gets_the_rest() {
    use palweave::scene::{CycleRange, SceneData};
    use palweave::{Bitmap, Rgba, Scene, Size, Target};

    let (sandbox, display) = (Sandbox::new(), Display::new());
    let bitmap = Bitmap::from_fn(Size::new(320, 200).unwrap(), |x, _| x as u8);
    let palette = (0..=255).map(|n| Rgba::rgb(n << 4, n & 0xf0, 0)).collect();
    let scene = Scene::new(SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(1, 200, 14.0)],
        ..SceneData::still(Target::VGA, bitmap, palette)
    });
    sandbox.save_scene("a.json", &scene.unwrap());
    assert!(
        sandbox
            .run_successfully("convert a.json -o a.exe")
            .contains("up to 200 colours")
    );
    let frames = record_frames(&sandbox, &display, "a", 30);
    let entries = frames
        .chunks(320 * 200 * 3)
        .map(|f| f[..768].as_chunks::<3>().0);
    let change_counts: Vec<usize> = (entries.clone().zip(entries.skip(1)).skip(MAX_MISSED_FRAMES))
        .map(|(before, after)| before.iter().zip(after).filter(|(a, b)| a != b).count())
        .collect();
    let expected = [128, 72, 0, 0, 0].repeat(5);
    assert!(
        change_counts.windows(25).any(|run| run == expected),
        "{change_counts:?}"
    );
}
