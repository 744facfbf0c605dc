//! The server's responses and access checks, without a browser.

use super::{Editor, create_sandbox_with_samples};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

impl Editor {
    /// Returns the status and body. `head` is the request line without its version, and the headers.
    fn send_request(&self, head: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let (first, rest) = head.split_once('\n').unwrap();
        let head = format!("{first} HTTP/1.1\n{rest}\nConnection: close\n\n").replace('\n', "\r\n");
        let mut stream = TcpStream::connect(self.get_host()).unwrap();
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        let start = response.windows(4).position(|w| w == b"\r\n\r\n").unwrap() + 4;
        let status = str::from_utf8(&response[9..12]).unwrap().parse().unwrap();
        (status, response.split_off(start))
    }

    fn post_message(&self, length: usize, body: &[u8]) -> (u16, Vec<u8>) {
        let (token, host) = (self.get_token(), self.get_host());
        let head = format!("POST /{token}/call\nHost: {host}\nContent-Length: {length}");
        self.send_request(&head, body)
    }

    fn send_call(&self, call: &Value, bytes: &[u8]) -> (Value, Vec<u8>) {
        let message = [call.to_string().as_bytes(), b"\n", bytes].concat();
        let (_, response) = self.post_message(message.len(), &message);
        let end = response.iter().position(|&byte| byte == b'\n').unwrap();
        let header = serde_json::from_slice(&response[..end]).unwrap();
        (header, response[end + 1..].to_vec())
    }

    fn export_command(&self, command: &str) -> (Value, Vec<u8>) {
        let args = shlex::split(command).unwrap();
        self.send_call(&json!({"call": "export", "commands": [args]}), b"")
    }

    fn upload_file(&self, name: &str, bytes: &[u8]) -> Value {
        let call = json!({"call": "uploadFile", "name": name, "replace": false});
        self.send_call(&call, bytes).0["name"].clone()
    }
}

#[test]
fn only_same_origin_requests_with_the_token_succeed() {
    let sandbox = create_sandbox_with_samples(&[]);
    let editor = Editor::start(&sandbox, &[]);
    let (token, host) = (editor.get_token(), editor.get_host());
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    assert!(token.len() >= 24 && token != Editor::start(&sandbox, &[]).get_token());
    let page = format!("GET /{token}/\nHost: {host}");
    for (head, status) in [
        (page.clone(), 200),
        (format!("{page}\nOrigin: http://{host}"), 200),
        (format!("GET /{token}/main.js\nHost: localhost:{port}"), 200),
        (format!("GET /\nHost: {host}"), 403),
        (format!("GET /main.js\nHost: {host}"), 403),
        (format!("POST /call\nHost: {host}"), 403),
        (format!("GET /{}/\nHost: {host}", &token[1..]), 403),
        (format!("GET /{}/\nHost: {host}", "A".repeat(24)), 403),
        (format!("GET /{token}/\nHost: example.test:{port}"), 403),
        (format!("GET /{token}/\nAccept: */*"), 403),
        (format!("{page}\nOrigin: http://example.test"), 403),
        (format!("{page}\nOrigin: http://127.0.0.1"), 403),
        (format!("{page}\nOrigin: null"), 403),
        (format!("GET /{token}/../Cargo.toml\nHost: {host}"), 404),
    ] {
        assert_eq!(editor.send_request(&head, b"").0, status, "{head}");
    }
}

#[test]
fn only_watched_and_uploaded_files_are_read_and_none_is_written() {
    let sandbox = create_sandbox_with_samples(&["boat.png", "tile.png"]);
    sandbox.write("flags", "--colors 2");
    sandbox.write("clip.mp4", "not for the editor");
    let editor = Editor::start(&sandbox, &["boat.png"]);
    let absolute_path = sandbox.path("tile.png").display().to_string();
    for command in [
        "convert tile.png",
        "convert clip.mp4",
        "weave .",
        "weave boat.png @flags",
        "weave boat.png --palette tile.png",
        &format!("convert {}", shlex::try_quote(&absolute_path).unwrap()),
    ] {
        let error = editor.export_command(&format!("{command} -o a.gif")).0["error"].to_string();
        assert!(error.contains("has no such file"), "{command}: {error}");
    }
    for call in ["downloadFile", "getThumbnail"] {
        let (header, _) = editor.send_call(&json!({"call": call, "name": "tile.png"}), b"");
        assert!(header["error"].to_string().contains("has no such file"));
    }
    let (header, _) = editor.export_command("render boat.png -o a.png");
    assert!(header["error"].to_string().contains("only the commands"));

    let command = "weave boat.png -o a.gif --depfile a.d";
    let (_, bytes) = editor.export_command(command);
    editor.upload_file("new.png", b"new");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 4);
    sandbox.run_successfully(command);
    assert!(bytes == [sandbox.read("a.gif"), sandbox.read("a.d")].concat());
}

#[test]
fn an_upload_is_limited_in_size_and_shadows_no_other_file() {
    let sandbox = create_sandbox_with_samples(&["boat.png"]);
    let editor = Editor::start(&sandbox, &["boat.png"]);
    let (status, response) = editor.post_message(65 << 20, b"");
    assert!(status == 413 && String::from_utf8_lossy(&response).contains("64 MB"));
    assert_eq!(editor.upload_file("boat.png", b"other"), "boat-2.png");
    assert_eq!(editor.upload_file("boat.png", b"other"), "boat-2.png");
    assert_eq!(
        editor.upload_file("boat.png", &sandbox.read("boat.png")),
        "boat.png"
    );
    assert_eq!(editor.upload_file("-x.png", b""), "./-x.png");
}

#[test]
fn watched_and_uploaded_directories_are_read_and_changes_are_detected() {
    let sandbox = create_sandbox_with_samples(&["boat.png", "tile.png", "block.png"]);
    std::fs::create_dir(sandbox.path("frames")).unwrap();
    let start_editor = |files: &[&str]| Editor::start(&sandbox, files);
    let uploaded = start_editor(&[]);
    for (from, to) in [("boat.png", "frames/9.png"), ("tile.png", "frames/10.png")] {
        sandbox.write(to, sandbox.read(from));
        uploaded.upload_file(to, &sandbox.read(from));
    }
    uploaded.upload_file("frames/Thumbs.db", b"not a picture");
    let (watched, command) = (start_editor(&["frames"]), "weave frames -o a.json");
    sandbox.run_successfully(command);
    assert!(watched.export_command(command).1 == sandbox.read("a.json"));
    assert!(uploaded.export_command(command).1 == sandbox.read("a.json"));
    sandbox.write("frames/11.png", sandbox.read("block.png"));
    sandbox.run_successfully(command);
    assert!(watched.export_command(command).1 == sandbox.read("a.json"));
}

#[test]
fn a_solve_with_an_older_request_id_is_cancelled() {
    let sandbox = create_sandbox_with_samples(&["boat.png"]);
    let editor = Editor::start(&sandbox, &["boat.png"]);
    let request_solve = |page_id: &str, request_id: u8, colors: &str| {
        let args = ["weave", "boat.png", "--colors", colors, "-o", "a.json"];
        let call = json!({"call": "solve", "commands": [args], "pageId": page_id, "requestId": request_id});
        editor.send_call(&call, b"").0["error"].to_string()
    };
    assert_eq!(request_solve("one", 2, "2"), "null");
    assert!(request_solve("one", 1, "3").contains("stopped"));
    assert_eq!(request_solve("another", 1, "3"), "null");
}

#[test]
fn a_missing_file_or_a_busy_port_fails_at_the_start() {
    let sandbox = create_sandbox_with_samples(&[]);
    assert!((sandbox.run_expecting_failure("edit --no-open gone.png", 1)).contains("gone.png"));
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = busy.local_addr().unwrap().port();
    assert!(
        (sandbox.run_expecting_failure(&format!("edit --no-open --port {port}"), 1))
            .contains("--port")
    );
}
