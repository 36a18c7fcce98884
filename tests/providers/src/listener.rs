//! A loopback port with a thread for each connection, and just enough HTTP to misbehave on cue.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use crate::script::Stage;

pub(crate) struct Listener {
    pub address: SocketAddr,
    closed: Arc<AtomicBool>,
}

impl Listener {
    /// An error from `serve` only means that its client has left.
    pub fn start(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
        let address = socket.local_addr().expect("the socket is bound");
        let closed = Arc::new(AtomicBool::new(false));
        let (serve, stop) = (Arc::new(serve), closed.clone());
        thread::spawn(move || {
            let connections = socket.incoming().flatten();
            for stream in connections.take_while(|_| !stop.load(Ordering::SeqCst)) {
                let serve = serve.clone();
                thread::spawn(move || stream.set_nodelay(true).and_then(|()| serve(stream)));
            }
        });
        Self { address, closed }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Wakes the thread that accepts.
        _ = TcpStream::connect(self.address);
    }
}

/// Waits for `time` to pass, or for the client to leave.
pub(crate) fn pause(mut stream: &TcpStream, time: Duration) {
    if stream.set_read_timeout(Some(time)).is_ok() {
        // Unlike `read`, this goes on after a signal, such as the end of another test's child.
        _ = stream.read_exact(&mut [0]);
        _ = stream.set_read_timeout(None);
    }
}

/// Waits for the client to leave.
pub(crate) fn hang(mut stream: &TcpStream, stage: &Stage) {
    stage.update(|record| record.waiting += 1);
    _ = stream.read_exact(&mut [0]);
    stage.update(|record| record.waiting -= 1);
}

pub(crate) struct HttpRequest {
    pub method: String,
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub(crate) fn read_request(stream: &TcpStream) -> io::Result<HttpRequest> {
    let mut reader = BufReader::new(stream);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut slots = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(&head).map_err(io::Error::other)?;
    let headers = parsed.headers.iter();
    let headers: BTreeMap<_, String> =
        headers.map(|h| (h.name.to_lowercase(), String::from_utf8_lossy(h.value).into())).collect();
    let length = headers.get("content-length").and_then(|length| length.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let [method, target] =
        [parsed.method, parsed.path].map(|part| part.unwrap_or_default().to_owned());
    Ok(HttpRequest { method, target, headers, body })
}

/// Sends each piece as a chunk of its own. An empty last piece ends the body.
pub(crate) fn respond<'a>(
    mut stream: &TcpStream,
    status: u16,
    content_type: &str,
    headers: &[(String, String)],
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> io::Result<()> {
    let extra: String =
        headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!(
        "HTTP/1.1 {status} Scripted\r\ncontent-type: {content_type}\r\nconnection: close\r\n\
         transfer-encoding: chunked\r\n{extra}\r\n"
    );
    stream.write_all(head.as_bytes())?;
    for piece in pieces {
        stream
            .write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat())?;
    }
    Ok(())
}
