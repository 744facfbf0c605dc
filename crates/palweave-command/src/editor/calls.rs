//! Dispatches the page's requests. A request is one line of JSON followed by any raw bytes.

use super::file_store::{FileStore, to_name};
use super::reply::Reply;
use super::runner::{Arguments, Runner, format_command, parse_arguments};
use super::schema::Schema;
use super::source::{SourceArgs, render_thumbnail};
use crate::file_system::FileSystem;
use crate::job::{CommandOutput, Job};
use anyhow::{Context, Result, bail};
use palweave::pipeline::Pipeline;
use palweave::{Document, Progress};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Deserialize)]
#[serde(
    tag = "call",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
enum Request {
    /// The effects, targets, formats and watched files.
    GetSchema,
    /// The versions of the watched files, and the progress of the page's solve.
    GetStatus { page_id: String },
    /// Stores the request's body.
    UploadFile { name: String, replace: bool },
    /// The contents of a watched or uploaded file.
    DownloadFile { name: PathBuf },
    /// The pictures in a watched or uploaded directory.
    ListFrames { name: PathBuf },
    /// A file's kind and size, and a small PNG of it.
    GetThumbnail { name: PathBuf },
    /// An effect's inputs, fitted to the screen.
    GetSource { args: Arguments },
    /// The commands, quoted for a shell.
    FormatCommands { commands: Vec<Arguments> },
    /// Runs commands of which the last writes a scene file. It cancels the page's solves that
    /// have a lower `request_id`.
    Solve {
        commands: Vec<Arguments>,
        page_id: String,
        request_id: u64,
    },
    /// Runs commands, and returns every file that the last one writes.
    Export { commands: Vec<Arguments> },
}

/// The JSON line of a reply.
#[derive(Serialize)]
#[serde(untagged)]
enum Header<'a> {
    Status {
        versions: HashMap<String, String>,
        percent: u32,
    },
    File {
        name: String,
    },
    /// `files` is `None` if the name is not a directory.
    Directory {
        files: Option<Vec<String>>,
    },
    Script {
        lines: Vec<String>,
    },
    Preview {
        lines: &'a [String],
        facts: &'a Map<String, Value>,
        warnings: Vec<&'a String>,
    },
    Export {
        files: Vec<ExportedFile>,
        warnings: Vec<&'a String>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ExportedFile {
    name: String,
    byte_count: usize,
}

/// The latest solve of one open page.
#[derive(Default)]
struct SolveStatus {
    request_id: AtomicU64,
    percent: AtomicU32,
}

/// The state behind the page.
pub struct Editor {
    store: FileStore,
    runner: Runner,
    /// Keyed by page id.
    solves: Mutex<HashMap<String, Arc<SolveStatus>>>,
}

impl Editor {
    /// An editor of the files in `store`.
    pub fn new(store: FileStore) -> Self {
        Self {
            store,
            runner: Runner::default(),
            solves: Mutex::default(),
        }
    }

    /// Handles one `message` from the page.
    pub fn handle_request(&self, message: &[u8]) -> Result<Reply> {
        let mut parts = message.splitn(2, |&byte| byte == b'\n');
        let request = serde_json::from_slice(parts.next().unwrap_or_default());
        let body = parts.next().unwrap_or_default();
        let store = &self.store;
        let job = Job::new(store, Progress::default());
        let header = match request.context("the first line of the request is not a valid call")? {
            Request::GetSchema => return Ok(Reply::new(&Schema::new(store), &[])),
            Request::GetStatus { page_id } => Header::Status {
                // Strings, because JavaScript's numbers cannot hold 64 bits.
                versions: (store.watched_names().iter())
                    .map(|name| (name.clone(), store.get_version(name.as_ref()).to_string()))
                    .collect(),
                percent: self.get_solve_status(page_id).percent.load(Relaxed),
            },
            Request::UploadFile { name, replace } => Header::File {
                name: store.add_upload(&name, body, replace)?,
            },
            Request::DownloadFile { name } => {
                let header = Header::File {
                    name: to_name(&name),
                };
                return Ok(Reply::new(&header, &[&store.read_file(&name)?]));
            }
            Request::ListFrames { name } => Header::Directory {
                files: (store.list_frame_files(&name)?)
                    .map(|paths| paths.iter().map(|path| to_name(path)).collect()),
            },
            Request::GetThumbnail { name } => return render_thumbnail(&job, &name),
            Request::GetSource { args } => {
                return parse_arguments::<SourceArgs>(&args)?.load_source(job);
            }
            Request::FormatCommands { commands } => Header::Script {
                lines: (commands.iter().map(|args| format_command(args))).collect::<Result<_>>()?,
            },
            Request::Solve {
                commands,
                page_id,
                request_id,
            } => {
                let progress = self.start_solve(page_id, request_id);
                return build_preview_reply(
                    &self.runner.run_commands(&commands, store, &progress)?,
                );
            }
            Request::Export { commands } => {
                let progress = Progress::default();
                return build_export_reply(&self.runner.run_commands(&commands, store, &progress)?);
            }
        };
        Ok(Reply::new(&header, &[]))
    }

    fn get_solve_status(&self, page_id: String) -> Arc<SolveStatus> {
        let mut solves = self.solves.lock().unwrap_or_else(PoisonError::into_inner);
        solves.entry(page_id).or_default().clone()
    }

    /// Returns a callback that records the progress, and cancels once a later request arrives.
    fn start_solve(&self, page_id: String, request_id: u64) -> Progress {
        let status = self.get_solve_status(page_id);
        status.request_id.fetch_max(request_id, Relaxed);
        status.percent.store(0, Relaxed);
        Progress::new(move |fraction| {
            let is_latest = status.request_id.load(Relaxed) == request_id;
            if is_latest {
                status.percent.fetch_max((fraction * 100.0) as u32, Relaxed);
            }
            is_latest
        })
    }
}

fn collect_warnings(outputs: &[Arc<CommandOutput>]) -> Vec<&String> {
    outputs.iter().flat_map(|output| &output.warnings).collect()
}

/// The first command's summary, and the last command's scene in the web component's format.
fn build_preview_reply(outputs: &[Arc<CommandOutput>]) -> Result<Reply> {
    let file = outputs.last().and_then(|output| output.files.first());
    let file = file.context("the last command writes no file")?;
    let input = Pipeline::default().load(&file.path, &file.bytes)?;
    let Document::Scene(scene) = input.document else {
        bail!("the last command writes no scene");
    };
    let summary = &outputs[0].summary;
    let header = Header::Preview {
        lines: &summary.lines,
        facts: &summary.facts,
        warnings: collect_warnings(outputs),
    };
    let encoded = palweave::export::web::encode_web_scene(&scene)?;
    Ok(Reply::new(&header, &[&encoded.bytes]))
}

/// The last command's files, one after another.
fn build_export_reply(outputs: &[Arc<CommandOutput>]) -> Result<Reply> {
    let files = &outputs.last().context("`commands` is empty")?.files;
    let listing = files.iter().map(|file| ExportedFile {
        name: to_name(&file.path),
        byte_count: file.bytes.len(),
    });
    let header = Header::Export {
        files: listing.collect(),
        warnings: collect_warnings(outputs),
    };
    let contents: Vec<_> = files.iter().map(|file| &file.bytes[..]).collect();
    Ok(Reply::new(&header, &contents))
}
