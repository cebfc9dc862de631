//! The client's end of the socket.

use std::io::{self, BufReader};
use std::time::Duration;

use interprocess::local_socket::{GenericFilePath, Stream, prelude::*};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::frame::{self, LARGEST_FRAME};
use crate::record::EditorRecord;

/// Carries one request at a time. After any error it is of no further use.
pub struct Connection {
    stream: BufReader<Stream>,
}

impl Connection {
    /// `timeout` bounds each wait for a response, where the system can (Windows' named pipes cannot).
    pub fn open(editor: &EditorRecord, timeout: Duration) -> io::Result<Self> {
        let mut stream = Stream::connect(editor.socket.as_path().to_fs_name::<GenericFilePath>()?)?;
        if cfg!(unix) {
            stream.set_recv_timeout(Some(timeout))?;
        }
        frame::write(&mut stream, &editor.token)?;
        Ok(Self { stream: BufReader::new(stream) })
    }

    /// If this fails, the editor did not get the request.
    pub fn send(&mut self, request: &impl Serialize) -> io::Result<()> {
        frame::write(self.stream.get_mut(), request)
    }

    pub fn receive<Response: DeserializeOwned>(&mut self) -> io::Result<Response> {
        frame::read(&mut self.stream, LARGEST_FRAME)
    }
}
