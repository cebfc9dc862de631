//! Messages in both directions between an editor and a game, each at any time.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use interprocess::local_socket::{GenericFilePath, ListenerOptions, Stream, prelude::*};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::frame::{self, LARGEST_FRAME};
use crate::server::{random_hex, socket_path};

/// One end. `inbox` is disconnected once the other end has gone.
pub struct Channel<In> {
    pub inbox: Receiver<In>,
    pub outbox: Outbox,
}

#[derive(Clone)]
pub struct Outbox(Arc<Line>);

/// A null message hangs up, and the other end returns it.
struct Line {
    stream: Stream,
    turn: Mutex<()>,
    reader: Mutex<Option<JoinHandle<()>>>,
}

/// Where games call in.
pub struct Switchboard<In> {
    /// Each with the name that it gave.
    pub callers: Receiver<(String, Channel<In>)>,
    socket: PathBuf,
    token: String,
}

impl Outbox {
    /// That the other end has gone shows in the inbox.
    pub fn send(&self, message: &impl Serialize) {
        let _turn = self.0.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = frame::write(&mut &self.0.stream, message);
    }

    /// Returns when this end's thread has ended, so that the library which holds its code can be unloaded.
    pub fn hang_up(&self) {
        self.send(&());
        let reader = self.0.reader.lock().unwrap_or_else(PoisonError::into_inner).take();
        let _ = reader.map(JoinHandle::join);
    }
}

impl<In: DeserializeOwned + Send + 'static> Channel<In> {
    /// Calls the [`Switchboard`] at `address`. `on_close` runs on another thread if that goes without hanging up.
    pub fn open(address: &str, name: &str, on_close: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        let (token, socket) = address.split_once(' ').ok_or(io::ErrorKind::InvalidInput)?;
        let mut stream = Stream::connect(Path::new(socket).to_fs_name::<GenericFilePath>()?)?;
        frame::write(&mut stream, &(token, name))?;
        Self::over(stream, on_close)
    }

    fn over(stream: Stream, on_close: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        let outbox = Outbox(Arc::new(Line { stream, turn: Mutex::default(), reader: Mutex::default() }));
        let input = outbox.clone();
        let (sender, inbox) = mpsc::channel();
        let reader = thread::Builder::new().name("estragon-channel".into()).spawn(move || {
            let mut stream = BufReader::new(&input.0.stream);
            loop {
                match frame::read(&mut stream, LARGEST_FRAME) {
                    Ok(Some(message)) => drop(sender.send(message)),
                    Ok(None) => return input.send(&()),
                    Err(_) => return on_close(),
                }
            }
        })?;
        *outbox.0.reader.lock().unwrap_or_else(PoisonError::into_inner) = Some(reader);
        Ok(Self { inbox, outbox })
    }
}

impl<In: DeserializeOwned + Send + 'static> Switchboard<In> {
    pub fn start() -> io::Result<Self> {
        const LARGEST_GREETING: u32 = 512;
        let token = random_hex()?;
        let socket = socket_path(&format!("games-{}", &random_hex()?[..8]))?;
        let listener = ListenerOptions::new().name(socket.as_path().to_fs_name::<GenericFilePath>()?).create_sync()?;
        let (sender, callers) = mpsc::channel();
        let expected = blake3::hash(token.as_bytes());
        thread::Builder::new().name("estragon-games".into()).spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let sender = sender.clone();
                thread::spawn(move || {
                    if let Ok((offered, name)) = frame::read::<(String, String)>(&mut stream, LARGEST_GREETING)
                        && blake3::hash(offered.as_bytes()) == expected
                        && let Ok(channel) = Channel::over(stream, || {})
                    {
                        let _ = sender.send((name, channel));
                    }
                });
            }
        })?;
        Ok(Self { callers, socket, token })
    }

    /// It holds the secret that a caller needs.
    pub fn address(&self) -> String {
        format!("{} {}", self.token, self.socket.display())
    }
}

impl<In> Drop for Switchboard<In> {
    fn drop(&mut self) {
        if cfg!(unix) {
            let _ = std::fs::remove_file(&self.socket);
            let _ = self.socket.parent().map(std::fs::remove_dir);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_caller_with_the_secret_gets_through() {
        let board = Switchboard::<u32>::start().unwrap();
        let stranger = Channel::<u32>::open(&format!("0{}", board.address()), "stranger", || {}).unwrap();
        assert!(stranger.inbox.recv().is_err());
        let game = Channel::<u32>::open(&board.address(), "game", || {}).unwrap();
        let (name, editor) = board.callers.recv().unwrap();
        game.outbox.send(&1);
        editor.outbox.send(&2);
        assert_eq!((name.as_str(), editor.inbox.recv(), game.inbox.recv()), ("game", Ok(1), Ok(2)));
        game.outbox.hang_up();
        assert!(editor.inbox.recv().is_err() && game.inbox.recv().is_err());
    }
}
