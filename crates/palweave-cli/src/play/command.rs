//! The playback loop in the terminal.

use super::draw::{Graphics, Viewport};
use crate::terminal::print_warnings;
use anyhow::Result;
use crossterm::terminal;
use palweave::Document;
use palweave_command::arguments::values::{build_choice_parser, parse_seconds};
use palweave_command::command::inspect::SubjectArgs;
use palweave_command::{Job, describe_warning};
use std::io::{IsTerminal, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// The time from one drawing to the next.
const FRAME_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Debug, clap::Args)]
pub struct PlayArgs {
    /// How to draw [default: the best that the terminal offers]
    #[arg(long, value_parser = build_choice_parser([
        ("blocks", "Two pixels in each character, in any terminal", Graphics::Blocks),
        ("kitty", "The kitty graphics protocol", Graphics::Kitty),
        ("sixel", "DEC's sixel graphics", Graphics::Sixel),
    ]))]
    graphics: Option<Graphics>,

    /// Fade the ranges from step to step
    #[arg(long)]
    blend: bool,

    /// Stop after this time [default: at q, Esc or Ctrl-C]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    seconds: Option<f64>,

    #[command(flatten)]
    subject: SubjectArgs,
}

/// The terminal's alternate screen in raw mode. Dropping it restores the terminal.
struct AlternateScreen {
    keys: Receiver<u8>,
}

impl AlternateScreen {
    fn open() -> Result<Self> {
        terminal::enable_raw_mode()?;
        let (sender, keys) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = std::io::stdin().lock().bytes().map_while(Result::ok);
            bytes.try_for_each(|byte| sender.send(byte))
        });
        let screen = Self { keys };
        crossterm::execute!(
            std::io::stdout(),
            terminal::EnterAlternateScreen,
            crossterm::cursor::Hide
        )?;
        Ok(screen)
    }

    /// Asks about kitty's protocol, and then for the list of features, which every terminal gives.
    fn detect_graphics(&self) -> Result<Graphics> {
        write_stdout("\x1b_Gi=1,s=1,v=1,a=q,f=24;AAAA\x1b\\\x1b[c")?;
        let mut response = String::new();
        while let Ok(byte) = self.keys.recv_timeout(Duration::from_millis(500)) {
            response.push(byte.into());
            if byte == b'c' && response.contains("\x1b[?") {
                break;
            }
        }
        Ok(Graphics::from_response(&response))
    }
}

impl Drop for AlternateScreen {
    fn drop(&mut self) {
        // Nothing more can be done for a terminal that has gone.
        let _ = crossterm::execute!(
            std::io::stdout(),
            crossterm::cursor::Show,
            terminal::LeaveAlternateScreen
        );
        let _ = terminal::disable_raw_mode();
    }
}

fn write_stdout(text: &str) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

impl PlayArgs {
    pub fn run(&self, mut job: Job) -> Result<()> {
        let input = self.subject.load_input(&mut job)?;
        print_warnings(
            &input
                .warnings
                .iter()
                .map(describe_warning)
                .collect::<Vec<_>>(),
        );
        let document = match input.document {
            Document::Scene(scene) => scene.with_range_playback(self.blend, 1.0)?.into(),
            Document::Palette(colors) => Document::from_swatches(&colors)?,
            frames @ Document::Frames(_) => frames,
        };
        let mut playhead = match &document {
            Document::Scene(scene) => Some((scene, scene.playhead())),
            _ => None,
        };
        let mut picture_at = |time: f64| match &mut playhead {
            Some((scene, playhead)) => Ok(scene
                .mode
                .render_bitmap(playhead.seek(time), &scene.palette_at(time))),
            None => document.render(time),
        };
        // A pipe or a file gets the first picture.
        if !std::io::stdout().is_terminal() {
            let graphics = self.graphics.unwrap_or(Graphics::Blocks);
            return Ok(write_stdout(
                &(graphics.draw(&picture_at(0.0)?, Viewport::DEFAULT)? + "\n"),
            )?);
        }

        let screen = AlternateScreen::open()?;
        let graphics = self.graphics.map_or_else(|| screen.detect_graphics(), Ok)?;
        let (start, mut time, mut is_paused) = (Instant::now(), 0.0, false);
        let (mut drawn_picture, mut drawn_viewport) = (None, None);
        while self
            .seconds
            .is_none_or(|limit| start.elapsed().as_secs_f64() < limit)
        {
            let (frame_start, viewport, picture) =
                (Instant::now(), Viewport::measure(), picture_at(time)?);
            if drawn_viewport != Some(viewport) {
                write_stdout(&format!(
                    "\x1b[2J\x1b[{};1Hspace: pause   q: quit",
                    viewport.rows + 1
                ))?;
                (drawn_picture, drawn_viewport) = (None, Some(viewport));
            }
            if drawn_picture.as_ref() != Some(&picture) {
                // Between these marks, terminals that know them show nothing half drawn.
                write_stdout(&format!(
                    "\x1b[?2026h\x1b[H{}\x1b[?2026l",
                    graphics.draw(&picture, viewport)?
                ))?;
                drawn_picture = Some(picture);
            }
            std::thread::sleep(FRAME_INTERVAL.saturating_sub(frame_start.elapsed()));
            match screen.keys.try_iter().collect::<Vec<_>>()[..] {
                [0x1b] => break,
                ref keys if keys.iter().any(|key| b"qQ\x03".contains(key)) => break,
                ref keys => is_paused ^= keys.contains(&b' '),
            }
            time += if is_paused {
                0.0
            } else {
                frame_start.elapsed().as_secs_f64()
            };
        }
        Ok(write_stdout(graphics.get_cleanup_sequence())?)
    }
}
