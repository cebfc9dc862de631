//! The editor's end of the socket.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use interprocess::local_socket::{GenericFilePath, ListenerOptions, Stream, prelude::*};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::frame::{self, LARGEST_FRAME};
use crate::home::{Home, create_private_dir};
use crate::record::EditorRecord;

/// Listens, and is listed in the [`Home`] until it is dropped.
pub struct Server {
    record: EditorRecord,
    path: PathBuf,
    _alive: File,
}

/// The way to a client that still waits for its response.
pub struct Interim<'a>(&'a mut Stream, &'a Arc<()>);

impl Interim<'_> {
    /// A client that has left is noticed when the response is sent.
    pub fn send(&mut self, message: &impl Serialize) {
        let _ = frame::write(self.0, message);
    }

    /// Can be upgraded for as long as this client's connection is open.
    pub fn line(&self) -> Weak<()> {
        Arc::downgrade(self.1)
    }
}

impl Server {
    /// Publishes `record` and answers each request with `answer`, on a thread for each connection.
    pub fn start<Request, Response>(
        home: &Home,
        mut record: EditorRecord,
        answer: impl Fn(Request, Interim) -> Response + Send + Sync + 'static,
    ) -> io::Result<Self>
    where
        Request: DeserializeOwned,
        Response: Serialize,
    {
        let name = format!("{}-{}", std::process::id(), &random_hex()?[..8]);
        record.pid = std::process::id();
        record.started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        record.token = random_hex()?;
        record.socket = socket_path(&name)?;
        let listener =
            ListenerOptions::new().name(record.socket.as_path().to_fs_name::<GenericFilePath>()?).create_sync()?;

        create_private_dir(&home.editors_dir())?;
        let path = home.editors_dir().join(format!("{name}.json"));
        let alive = File::create(path.with_extension("lock"))?;
        alive.lock()?;
        record.write(&path)?;

        let shared = Arc::new((record.token.clone(), answer));
        thread::Builder::new().name("estragon-listen".into()).spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                let serving = thread::Builder::new().name("estragon-client".into());
                // A client that leaves or talks nonsense ends only its own connection.
                let _ = serving.spawn(move || serve(stream, &shared.0, &shared.1));
            }
        })?;
        Ok(Self { record, path, _alive: alive })
    }

    pub fn record(&self) -> &EditorRecord {
        &self.record
    }

    pub fn set_writer(&mut self, writer: bool) -> io::Result<()> {
        self.record.writer = writer;
        self.record.write(&self.path)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.record.withdraw(&self.path);
    }
}

fn serve<Request: DeserializeOwned, Response: Serialize>(
    stream: Stream,
    token: &str,
    answer: &impl Fn(Request, Interim) -> Response,
) -> io::Result<()> {
    const LARGEST_GREETING: u32 = 256;
    let mut stream = BufReader::new(stream);
    let offered: String = frame::read(&mut stream, LARGEST_GREETING)?;
    // Hashes compare in constant time.
    if blake3::hash(offered.as_bytes()) != blake3::hash(token.as_bytes()) {
        return Ok(());
    }
    let line = Arc::new(());
    loop {
        let request = frame::read(&mut stream, LARGEST_FRAME)?;
        let response = answer(request, Interim(stream.get_mut(), &line));
        frame::write(stream.get_mut(), &response)?;
    }
}

pub(crate) fn random_hex() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(blake3::Hash::from_bytes(bytes).to_hex().to_string())
}

/// A socket's path may be only about 100 bytes long, so it lives in a new private folder among the temporary
/// files and not in the home.
pub(crate) fn socket_path(name: &str) -> io::Result<PathBuf> {
    if cfg!(windows) {
        return Ok(format!(r"\\.\pipe\estragon-{name}").into());
    }
    let base = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|dir| dir.is_dir());
    let dir = base.unwrap_or_else(std::env::temp_dir).join(format!("estragon-{name}"));
    create_private_dir(&dir)?;
    Ok(dir.join("socket"))
}
