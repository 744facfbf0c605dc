//! Video input and output through an installed ffmpeg.

use crate::interrupt::{TemporaryDirectory, is_interrupted};
use anyhow::{Context, Result, anyhow, bail};
use palweave::error::{ErrorKind, PipelineError};
use palweave::pipeline::{Input, LoadOptions, Pipeline, VideoEncoder, VideoStream};
use palweave::{Picture, Rgba, Size};
use palweave_command::VideoDecoder;
use serde::Deserialize;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

/// The `ffmpeg` and `ffprobe` programs on the `PATH`.
#[derive(Debug)]
pub struct Ffmpeg;

/// A running ffmpeg or ffprobe, which is killed when this is dropped.
struct Process {
    child: Child,
    /// A file, since a full pipe would block the program.
    stderr: std::fs::File,
}

impl Process {
    fn spawn(command: &mut Command) -> Result<Self> {
        let stderr = tempfile::tempfile()?;
        let child = command
            .stderr(stderr.try_clone()?)
            .spawn()
            .map_err(|cause| {
                anyhow!(
                    "video needs {}, which did not start ({cause}); install ffmpeg from ffmpeg.org \
                 or with apt, brew or winget",
                    command.get_program().display()
                )
            })?;
        Ok(Self { child, stderr })
    }

    /// Starts `program` on the input `path`, with every protocol but local files disabled.
    fn spawn_reader(
        program: &str,
        input_flags: &str,
        path: &Path,
        output_flags: &str,
    ) -> Result<(Self, ChildStdout)> {
        let mut command = Command::new(program);
        command
            .args(["-v", "error", "-protocol_whitelist", "file"])
            .args(input_flags.split_whitespace());
        command
            .arg("-i")
            .arg(to_file_url(path))
            .args(output_flags.split_whitespace());
        let mut process = Self::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()))?;
        let stdout = process
            .child
            .stdout
            .take()
            .context("ffmpeg has no standard output")?;
        Ok((process, stdout))
    }

    fn wait_for_success(&mut self) -> Result<()> {
        if self.child.wait()?.success() {
            return Ok(());
        }
        let mut message = Vec::new();
        self.stderr.rewind()?;
        self.stderr.read_to_end(&mut message)?;
        bail!(
            "ffmpeg failed: {}",
            String::from_utf8_lossy(&message)
                .lines()
                .next()
                .unwrap_or("no reason given")
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if the process has exited already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// `path` in a form that ffmpeg cannot mistake for a flag or a network address.
fn to_file_url(path: &Path) -> OsString {
    [OsString::from("file:"), path.into()].into_iter().collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbeReport {
    streams: Vec<ProbedStream>,
    format: ProbedFormat,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbedStream {
    avg_frame_rate: String,
    r_frame_rate: String,
    codec_name: String,
    tags: ProbedTags,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbedTags {
    #[serde(alias = "ALPHA_MODE")]
    alpha_mode: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbedFormat {
    format_name: String,
    duration: String,
}

struct VideoProperties {
    fps: f64,
    /// In seconds, if the container states it.
    duration: Option<f64>,
    /// The flag that selects a decoder, if the default one would ignore the alpha channel.
    decoder_flag: &'static str,
}

fn parse_frame_rate(ratio: &str) -> Option<f64> {
    let (frames, seconds) = ratio.split_once('/')?;
    Some(frames.parse::<f64>().ok()? / seconds.parse::<f64>().ok()?).filter(|rate| rate.is_normal())
}

fn probe_video(path: &Path) -> Result<VideoProperties> {
    let flags = "-select_streams V:0 -show_entries stream=avg_frame_rate,r_frame_rate,codec_name:stream_tags:format=duration,format_name -of json";
    let (mut process, stdout) = Process::spawn_reader("ffprobe", "", path, flags)?;
    let report = serde_json::from_reader(stdout);
    process.wait_for_success()?;
    let ProbeReport { streams, format } = report?;
    // These demuxers accept any text file, or any file with a picture's extension.
    let is_guessed = ["tty", "bin", "image2"].contains(&&*format.format_name);
    let stream = streams.first().filter(|_| !is_guessed);
    let fps = stream.and_then(|stream| {
        parse_frame_rate(&stream.avg_frame_rate).or(parse_frame_rate(&stream.r_frame_rate))
    });
    Ok(VideoProperties {
        fps: fps.context("there is no video in this file; give a video or a picture")?,
        duration: format.duration.parse().ok(),
        decoder_flag: match stream.map(|stream| (&*stream.codec_name, &*stream.tags.alpha_mode)) {
            Some(("vp9", "1")) => "-c:v libvpx-vp9",
            Some(("vp8", "1")) => "-c:v libvpx",
            _ => "",
        },
    })
}

/// The next picture in a `stream` of PAM files.
fn read_pam_picture(stream: &mut impl BufRead) -> Result<Option<Picture>> {
    let lines = stream
        .by_ref()
        .lines()
        .take_while(|line| line.as_ref().is_ok_and(|line| line != "ENDHDR"));
    let header: Vec<String> = lines.collect::<Result<_, _>>()?;
    let find_value = |key: &str| {
        header
            .iter()
            .find_map(|line| line.strip_prefix(key)?.parse().ok())
    };
    let Some((width, height)) = find_value("WIDTH ").zip(find_value("HEIGHT ")) else {
        return Ok(None);
    };
    let mut picture = Picture::filled(Size::new(width, height)?, Rgba::TRANSPARENT);
    stream.read_exact(picture.as_bytes_mut())?;
    Ok(Some(picture))
}

fn to_library_error(error: anyhow::Error) -> palweave::Error {
    error
        .downcast()
        .unwrap_or_else(|error| palweave::Error::External(error.into()))
}

impl VideoDecoder for Ffmpeg {
    fn is_video(&self, path: &Path) -> bool {
        probe_video(path).is_ok()
    }

    fn decode_video(
        &self,
        pipeline: &Pipeline,
        path: &Path,
        options: &LoadOptions,
        should_fit: bool,
    ) -> Result<Input> {
        let properties = probe_video(path)?;
        let (fps, from) = (
            pipeline.write.fps.unwrap_or(properties.fps),
            options.from.unwrap_or(0.0),
        );
        if options.to.is_some_and(|to| to <= from) {
            bail!(palweave::Error::from(PipelineError::EmptyVideoRange));
        }
        let seek_flag = options
            .from
            .map(|from| format!("-ss {from}"))
            .unwrap_or_default();
        let length_flag = options
            .to
            .map(|to| format!("-t {}", to - from))
            .unwrap_or_default();
        let rate_filter = properties
            .duration
            .map(|_| format!("fps={fps},"))
            .unwrap_or_default();
        let flags = format!(
            "{length_flag} -map 0:V:0 -vf {rate_filter}scale=iw*sar:ih:flags=bicubic+accurate_rnd+full_chroma_int \
             -pix_fmt rgba -c:v pam -f image2pipe pipe:1"
        );
        let input_flags = format!("{seek_flag} {}", properties.decoder_flag);
        let (mut process, stdout) = Process::spawn_reader("ffmpeg", &input_flags, path, &flags)?;
        let mut stdout = BufReader::new(stdout);
        let pictures = std::iter::from_fn(|| {
            let picture = read_pam_picture(&mut stdout).transpose();
            let picture = picture.or_else(|| process.wait_for_success().err().map(Err));
            picture.map(|result| result.map_err(to_library_error))
        });
        let end_time = options
            .to
            .into_iter()
            .chain(properties.duration)
            .reduce(f64::min);
        let expected_count = end_time.map_or(0, |end_time| ((end_time - from) * fps) as usize);
        match pipeline.load_video(path, pictures, (fps, expected_count), should_fit, options) {
            Err(error) if error.kind() == ErrorKind::LimitExceeded => {
                Err(error).context("take less of the video with --from, --to, --fps or --size")
            }
            result => Ok(result?),
        }
    }
}

impl VideoEncoder for Ffmpeg {
    fn encode_video(&self, stream: VideoStream) -> palweave::Result<Vec<u8>> {
        run_encoder(stream).map_err(to_library_error)
    }
}

fn run_encoder(stream: VideoStream) -> Result<Vec<u8>> {
    let VideoStream {
        size,
        scale,
        fps,
        pictures,
        ..
    } = stream;
    let container = stream.format.name;
    let codec_flags = match container {
        "webm" => "-c:v libvpx-vp9 -crf 18 -b:v 0 -deadline realtime -cpu-used 6",
        _ => "-c:v libx264 -crf 14 -preset veryfast -movflags +faststart",
    };
    let pixel_format = if stream.has_alpha {
        "yuva420p"
    } else {
        "yuv420p"
    };
    // Players need even sides and colour tags. The thread count is fixed, since it changes the bytes.
    let flags = format!(
        "-v error -f rawvideo -pix_fmt rgba -s {size} -framerate {fps} -i pipe:0 \
         -vf scale=iw*{scale}:ih*{scale}:flags=neighbor,pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:flags=accurate_rnd \
         -pix_fmt {pixel_format} -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 \
         {codec_flags} -threads 4 -fflags +bitexact -f {container}"
    );
    let directory = TemporaryDirectory::new()?;
    let path = directory.path().join("video");
    let mut command = Command::new("ffmpeg");
    command
        .args(flags.split_whitespace())
        .arg(to_file_url(&path));
    let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::null()))?;
    let mut stdin = process
        .child
        .stdin
        .take()
        .context("ffmpeg has no standard input")?;
    for item in pictures {
        let (picture, repeat_count) = item?;
        // If ffmpeg has stopped reading, its own message gives the cause.
        if (0..repeat_count)
            .any(|_| is_interrupted() || stdin.write_all(picture.as_bytes()).is_err())
        {
            break;
        }
    }
    anyhow::ensure!(!is_interrupted(), palweave::Error::Cancelled);
    drop(stdin);
    process.wait_for_success()?;
    Ok(std::fs::read(path)?)
}
