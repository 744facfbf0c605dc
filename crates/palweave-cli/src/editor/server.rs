//! The HTTP server: access checks, the page's files and its calls.

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use palweave_command::editor::{Editor, MAX_UPLOAD_BYTES, Reply};
use std::io::{Cursor, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use tiny_http::{Header, Method, Request};

type Response = tiny_http::Response<Cursor<Vec<u8>>>;

macro_rules! embed_samples {
    ($($name:literal)*) => {
        &[$(($name, include_bytes!(concat!("../../samples/", $name)))),*]
    };
}

const SAMPLES: &[(&str, &[u8])] = embed_samples!(
    "day.png" "night.png" "planet.png" "water.png" "vortex.gif" "walker.png");

/// Sent with every response. They forbid other origins, and keep the token out of `Referer`.
const SECURITY_HEADERS: [(&str, &str); 4] = [
    (
        "Content-Security-Policy",
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'",
    ),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
];

pub struct Server {
    http: tiny_http::Server,
    port: u16,
    token: String,
}

impl Server {
    /// Listens on loopback; `port` 0 selects a free port.
    pub fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
            anyhow!("cannot listen on port {port}: {cause}; give another --port, or none")
        })?;
        let listener = disable_nagle_algorithm(listener);
        let port = listener.local_addr()?.port();
        let mut secret = [0; 18];
        getrandom::fill(&mut secret).map_err(|cause| anyhow!("no random token: {cause}"))?;
        Ok(Self {
            http: tiny_http::Server::from_listener(listener, None)
                .map_err(|cause| anyhow!(cause))?,
            port,
            token: BASE64_URL_SAFE_NO_PAD.encode(secret),
        })
    }

    pub fn format_address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Handles each request on its own thread, so that a new solve can cancel an older one.
    pub fn serve(&self, editor: &Editor) {
        std::thread::scope(|scope| {
            for mut request in self.http.incoming_requests() {
                scope.spawn(move || {
                    let response = self.handle_request(&mut request, editor);
                    // This fails only if the client has disconnected.
                    request.respond(response).ok();
                });
            }
        });
    }

    fn handle_request(&self, request: &mut Request, editor: &Editor) -> Response {
        let path = match self.authorize_request(request) {
            Ok(path) => path,
            Err(reason) => return build_response(403, "txt", reason.into()),
        };
        if *request.method() == Method::Post && path == "call" {
            let (status, reply) = match read_body(request) {
                Ok(body) => (editor.handle_request(&body)).map_or_else(
                    |error| (422, Reply::from_error(&error)),
                    |reply| (200, reply),
                ),
                Err(error) => (413, Reply::from_error(&error)),
            };
            return build_response(status, "bin", reply.into_bytes());
        }
        let name = if path.is_empty() { "index.html" } else { &path };
        let mut files = palweave_editor::FILES.iter().chain(SAMPLES);
        let contents = match files.find(|file| file.0 == name) {
            Some(file) => Some(file.1.to_vec()),
            None if name == "palweave-scene.js" => {
                Some(palweave::export::web::build_component().into())
            }
            None => None,
        };
        match contents.filter(|_| *request.method() == Method::Get) {
            Some(bytes) => build_response(200, name.rsplit('.').next().unwrap_or_default(), bytes),
            None => build_response(404, "txt", "the editor has no such page".into()),
        }
    }

    /// The path after the token, if the Host, the Origin and the token of `request` are valid.
    fn authorize_request(&self, request: &Request) -> Result<String, &'static str> {
        let get_header = |name| {
            let found = request
                .headers()
                .iter()
                .find(|header| header.field.equiv(name));
            found.map(|header| header.value.as_str())
        };
        let is_own_host = |host: &str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.port)
        };
        if !get_header("Host").is_some_and(is_own_host) {
            return Err("refused: the Host is not this editor's");
        }
        if get_header("Origin")
            .is_some_and(|origin| !origin.strip_prefix("http://").is_some_and(is_own_host))
        {
            return Err("refused: the request comes from another site");
        }
        let mut parts = request.url().splitn(3, '/').skip(1);
        match (parts.next(), parts.next()) {
            (Some(token), Some(path)) if equals_in_constant_time(token, &self.token) => {
                Ok(path.into())
            }
            _ => Err("refused: open the full address that `palweave edit` printed"),
        }
    }
}

/// Sets `TCP_NODELAY`, because otherwise a response's body waits 40 ms for the acknowledgement of
/// its headers. Connections inherit the option, which `std` exposes only on a stream.
fn disable_nagle_algorithm(listener: TcpListener) -> TcpListener {
    #[cfg(unix)]
    use std::os::fd::OwnedFd as Socket;
    #[cfg(windows)]
    use std::os::windows::io::OwnedSocket as Socket;
    let stream = TcpStream::from(Socket::from(listener));
    // A failure only adds latency.
    stream.set_nodelay(true).ok();
    Socket::from(stream).into()
}

/// The time taken does not reveal the length of the matching prefix.
fn equals_in_constant_time(a: &str, b: &str) -> bool {
    let pairs = a.bytes().zip(b.bytes());
    a.len() == b.len() && pairs.fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
}

fn read_body(request: &mut Request) -> Result<Vec<u8>> {
    // 4096 bytes are for the line of JSON that precedes an upload.
    const MAX_BODY_BYTES: usize = MAX_UPLOAD_BYTES + 4096;
    let length = request
        .body_length()
        .filter(|&length| length <= MAX_BODY_BYTES);
    let length = length.with_context(|| {
        format!(
            "an upload must state its length, of at most {} MB; name the file on the command line",
            MAX_UPLOAD_BYTES >> 20
        )
    })?;
    let mut bytes = Vec::new();
    (request.as_reader().take(length as u64)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn build_response(status: u16, extension: &str, bytes: Vec<u8>) -> Response {
    let content_type = match extension {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "gif" => "image/gif",
        _ => "application/octet-stream",
    };
    let response = Response::from_data(bytes)
        .with_status_code(status)
        .with_chunked_threshold(usize::MAX);
    (SECURITY_HEADERS
        .into_iter()
        .chain([("Content-Type", content_type)]))
    .filter_map(|(name, value)| Header::from_bytes(name, value).ok())
    .fold(response, Response::with_header)
}
