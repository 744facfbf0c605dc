//! Comparing an emulator's frames with the output of `render`, in hardware levels.

use super::scenes::TestCase;
use crate::support::Sandbox;
use palweave::{Picture, Scene};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// A hash of all the pixels of one frame.
pub type FrameHash = u64;

fn hash_pixels(scene: &Scene, pixels: impl Iterator<Item = [u8; 3]>) -> FrameHash {
    let levels: Vec<[u8; 3]> =
        (pixels.map(|p| p.map(|v| scene.target.levels.nearest_level(v)))).collect();
    let mut hasher = DefaultHasher::new();
    levels.as_flattened().hash(&mut hasher);
    hasher.finish()
}

fn hash_picture(scene: &Scene, picture: &Picture) -> FrameHash {
    hash_pixels(scene, picture.pixels().iter().map(|p| p.channels()))
}

impl TestCase {
    /// The screen that the scene is shown on.
    pub fn get_screen_size(&self) -> palweave::Size {
        let screens = self.scene.target.screens;
        *screens
            .iter()
            .find(|s| s.contains(self.scene.size()))
            .unwrap()
    }

    /// Hashes the scene's area of an emulator's screen; `get_pixel` returns the colour at `(x, y)`.
    pub fn hash_screen(&self, get_pixel: impl Fn(usize, usize) -> [u8; 3]) -> FrameHash {
        let (size, screen) = (self.scene.size(), self.get_screen_size());
        let left = (screen.width() - size.width()) / 2;
        let top = (screen.height() - size.height()) / 2;
        let positions = (0..size.height()).flat_map(|y| (0..size.width()).map(move |x| (x, y)));
        hash_pixels(
            &self.scene,
            positions.map(|(x, y)| get_pixel(left + x, top + y)),
        )
    }

    /// The hashes of the first `count` blanks. Asserts that the last matches `palweave render`.
    pub fn compute_expected_hashes(&self, sandbox: &Sandbox, count: usize) -> Vec<FrameHash> {
        let (scene, mut playhead) = (&self.scene, self.scene.playhead());
        let get_time = |blank: usize| blank as f64 / scene.target.refresh_rate;
        let render_frame = |at: f64| {
            scene
                .mode
                .render_bitmap(playhead.seek(at), &scene.palette_at(at))
        };
        let hashes = (0..count).map(get_time).map(render_frame);
        let hashes: Vec<FrameHash> = hashes.map(|p| hash_picture(scene, &p)).collect();
        let (name, at) = (&self.name, get_time(count - 1));
        sandbox.run_successfully(&format!("render {name}.json --at {at} -o render.png"));
        let rendered = hash_picture(scene, &sandbox.read_picture("render.png"));
        assert_eq!(rendered, hashes[count - 1]);
        hashes
    }

    /// Asserts that `actual` contains the expected frames consecutively.
    /// A recording may lack up to `max_missed_count` frames at the start.
    pub fn check_frames(&self, sandbox: &Sandbox, actual: &[FrameHash], max_missed_count: usize) {
        let expected = self.compute_expected_hashes(sandbox, self.blank_count + max_missed_count);
        let is_expected_run =
            |run: &[FrameHash]| expected.windows(self.blank_count).any(|part| part == run);
        if !actual.windows(self.blank_count).any(is_expected_run) {
            let find_blank = |hash: FrameHash| expected.iter().position(|&p| p == hash);
            let format_blanks = |hashes: &[FrameHash]| -> String {
                let format_blank = |&p| find_blank(p).map_or("? ".into(), |n| format!("{n} "));
                hashes.iter().map(format_blank).collect()
            };
            let (actual, expected) = (format_blanks(actual), format_blanks(&expected));
            let target = self.scene.target.name;
            panic!(
                "{} on {target} showed\n{actual}\nand not\n{expected}",
                self.name
            );
        }
    }
}

/// A child process that is killed on drop.
pub struct ChildGuard(pub Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        // The process may already have exited.
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// A private X server.
pub struct Display {
    _server: ChildGuard,
    name: String,
}

impl Display {
    pub fn new() -> Self {
        let flags = "-displayfd 1 -screen 0 800x600x24 -nolisten tcp -noreset";
        let mut server = Command::new("Xvfb");
        server.args(flags.split(' '));
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = ChildGuard(server.spawn().expect("Xvfb"));
        let mut number = String::new();
        let mut stdout = BufReader::new(server.0.stdout.as_mut().unwrap());
        stdout.read_line(&mut number).unwrap();
        Self {
            name: format!(":{}", number.trim()),
            _server: server,
        }
    }

    /// A command for the program `name` on this display, without audio or the user's settings.
    pub fn create_command(&self, sandbox: &Sandbox, name: &str) -> Command {
        let mut command = sandbox.create_command(name);
        (command.env("DISPLAY", &self.name))
            .env("HOME", sandbox.path(""))
            .envs([("SDL_AUDIODRIVER", "dummy"), ("ALSOFT_DRIVERS", "null")]);
        command
    }

    /// Runs the xdotool `action` in the window whose title contains `title`.
    pub fn send_input(&self, sandbox: &Sandbox, title: &str, action: &str) {
        let focus = "windowfocus %1 mousemove --window %1 50 50";
        let line = format!("search --sync --onlyvisible --name {title} {focus}");
        for line in [&line, action] {
            super::run_command(
                self.create_command(sandbox, "xdotool")
                    .args(line.split(' ')),
            );
        }
    }
}

/// Polls `condition` until it is true. The timeout allows for a heavily loaded machine.
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed().as_secs() < 120,
            "timed out waiting for {description}"
        );
        std::thread::sleep(Duration::from_millis(100));
    }
}
