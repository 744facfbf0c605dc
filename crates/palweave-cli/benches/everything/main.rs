//! Times every command, reader and writer through the library, the command line and the editor:
//! `cargo bench -p palweave-cli [-- FILTER]`, where FILTER selects the rows that contain it.

mod inputs;
mod jobs;

use anyhow::{Context, Result, ensure};
use inputs::Inputs;
use palweave::format::{Format, Reading, WriteOptions};
use palweave::{Scene, Size, Target, limits::Budget};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use wait4::Wait4;

/// A tenth of a typical screen, a typical screen, and ten times its area.
const SIZES: [&str; 3] = ["100x64", "320x200", "1012x632"];

/// The minimum time of three runs, or the time of one if it takes over a second.
fn measure_milliseconds(mut job: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    let mut min_milliseconds = f64::MAX;
    for run in 0..3 {
        let start = Instant::now();
        job(run)?;
        min_milliseconds = min_milliseconds.min(start.elapsed().as_secs_f64() * 1000.0);
        if min_milliseconds > 1000.0 {
            break;
        }
    }
    Ok(min_milliseconds)
}

fn create_command(directory: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_palweave"));
    command
        .current_dir(directory)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

/// Milliseconds and peak megabytes. The benchmark runs itself to start the command, because a
/// child's peak includes its parent's memory.
fn measure_command(directory: &Path, args: &[String]) -> Result<(f64, u64)> {
    let output = Command::new(std::env::current_exe()?)
        .arg("--measure")
        .args(args)
        .current_dir(directory)
        .output()?;
    serde_json::from_slice(&output.stdout).with_context(|| format!("{args:?} failed"))
}

fn measure_child_process(args: &[String]) -> Result<()> {
    let mut peak_megabytes = 0;
    let milliseconds = measure_milliseconds(|_| {
        let usage = create_command(Path::new(".")).args(args).spawn()?.wait4()?;
        ensure!(usage.status.success());
        peak_megabytes = usage.rusage.maxrss >> 20;
        Ok(())
    })?;
    println!("[{milliseconds}, {peak_megabytes}]");
    Ok(())
}

struct Editor {
    process: Child,
    address: String,
}

impl Editor {
    fn start(directory: &Path) -> Result<Self> {
        let files = std::fs::read_dir(directory)?.map(|entry| entry.map(|entry| entry.file_name()));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let mut process = create_command(directory)
            .args(["edit", "--no-open"])
            .args(files)
            .stdout(Stdio::piped())
            .spawn()?;
        let mut address = String::new();
        BufReader::new(process.stdout.take().context("no output")?).read_line(&mut address)?;
        Ok(Self { process, address })
    }

    /// From the page's request to the last byte of the playable scene.
    fn measure_solve(&self, args: &[String]) -> Result<f64> {
        let parts: Vec<&str> = self.address.split('/').collect();
        let (host, token) = (parts[2], parts[3]);
        measure_milliseconds(|run| {
            // The editor caches results by their arguments, so each run names another output.
            let commands = [[args, &["-o".into(), format!("{run}.json")]].concat()];
            let call =
                serde_json::json!({"call": "solve", "commands": commands, "pageId": "bench", "requestId": 1})
                    .to_string();
            let mut stream = std::net::TcpStream::connect(host)?;
            let head =
                format!("POST /{token}/call HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n");
            stream.write_all(
                format!("{head}Content-Length: {}\r\n\r\n{call}", call.len()).as_bytes(),
            )?;
            let mut response = Vec::new();
            stream.read_to_end(&mut response)?;
            ensure!(
                response.starts_with(b"HTTP/1.1 200"),
                "{}",
                String::from_utf8_lossy(&response)
            );
            Ok(())
        })
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn print_job_rows(inputs: &Inputs, directory: &Path, filter: &str) -> Result<()> {
    let editor = Editor::start(directory)?;
    println!("| Job | Library ms | Command ms | Peak MB | Editor ms |\n|---|--:|--:|--:|--:|");
    for (line, call) in jobs::JOBS.iter().filter(|(line, _)| line.contains(filter)) {
        let line = line.replace("{size}", &inputs.photos.size().to_string());
        let expand_word = |word: &str| match word {
            "{assets}" => (0..inputs::ASSET_COUNT)
                .map(|index| format!("asset-{index}.png"))
                .collect::<Vec<_>>(),
            _ => vec![word.into()],
        };
        let args: Vec<String> = line.split(' ').flat_map(expand_word).collect();
        let (output, runs_in_editor) = match &*args[0] {
            "info" => (None, false),
            "pack" => (Some("-opng:pack".into()), false),
            "render" => (Some("-oout.png".into()), false),
            _ => (Some("-oout.json".into()), true),
        };
        let (command, peak_megabytes) =
            measure_command(directory, &[&args[..], output.as_slice()].concat())?;
        let library = call
            .map(|call| measure_milliseconds(|_| Ok(call(inputs)?)))
            .transpose()?;
        let editor = runs_in_editor
            .then(|| editor.measure_solve(&args))
            .transpose()?;
        let [library, editor] =
            [library, editor].map(|ms| ms.map_or(String::new(), |ms| format!("{ms:.0}")));
        println!("| `{line}` | {library} | {command:.0} | {peak_megabytes} | {editor} |");
    }
    Ok(())
}

/// The woven scene, or else the pixel art, on the first target for which `format` can write it.
fn find_writable_scene(format: &Format, inputs: &Inputs) -> Option<Scene> {
    let scenes = [&inputs.woven, &inputs.pixel_art]
        .into_iter()
        .flat_map(|scene| {
            Target::all().iter().filter_map(|target| {
                Scene::new(palweave::scene::SceneData {
                    target,
                    ..scene.clone().into_data()
                })
                .ok()
            })
        });
    scenes
        .into_iter()
        .find(|scene| format.write(scene, &WriteOptions::default()).is_ok())
}

fn print_format_rows(inputs: &Inputs, directory: &Path, filter: &str) -> Result<()> {
    println!(
        "\n| Format | Write ms | Read ms | `convert` to it ms | Peak MB | KB |\n|---|--:|--:|--:|--:|--:|"
    );
    let scene_format = palweave::format_named("scene").context("no scene format")?;
    for format in
        palweave::formats().filter(|format| format.can_write() && format.name.contains(filter))
    {
        let Some(scene) = find_writable_scene(format, inputs) else {
            continue;
        };
        let mut bytes = Vec::new();
        let write = measure_milliseconds(|_| {
            bytes = format.write(&scene, &WriteOptions::default())?.bytes;
            Ok(())
        })?;
        let read = measure_milliseconds(|_| {
            let budget = Budget::default();
            let mut reading = Reading {
                extension: format.extensions[0],
                ..Reading::new(&budget)
            };
            Ok(palweave::read(&bytes, &mut reading).map(drop)?)
        });
        let read = read
            .ok()
            .filter(|_| format.can_read())
            .map_or(String::new(), |ms| format!("{ms:.1}"));
        std::fs::write(
            directory.join("in.json"),
            scene_format.write(&scene, &WriteOptions::default())?.bytes,
        )?;
        let args = [
            "convert".into(),
            "in.json".into(),
            format!("-o{}:out.{}", format.name, format.extensions[0]),
        ];
        let (command, peak_megabytes) = measure_command(directory, &args)?;
        println!(
            "| {} | {write:.1} | {read} | {command:.0} | {peak_megabytes} | {} |",
            format.name,
            bytes.len() >> 10
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .collect();
    let filter = args.first().map_or("", String::as_str);
    if filter == "--measure" {
        return measure_child_process(&args[1..]);
    }
    for size in SIZES {
        let directory = tempfile::tempdir()?;
        let inputs = Inputs::generate(size.parse::<Size>()?, directory.path())?;
        println!("\n## {size}\n");
        print_job_rows(&inputs, directory.path(), filter)?;
        print_format_rows(&inputs, directory.path(), filter)?;
    }
    Ok(())
}
