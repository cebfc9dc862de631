//! Errors as a caller reads them: a code, the cause and the next step.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    NotFound,
    Exists,
    StaleHash,
    UnsavedChanges,
    ProjectNotTrusted,
    Forbidden,
    Declined,
    UserBusy,
    EditorBusy,
    TooLarge,
    NoEditor,
    NoDisplay,
    Timeout,
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// Says where the error arose, such as `op 3`.
    #[must_use]
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { code: self.code, message: format!("{place}: {}", self.message) }
    }

    /// A failed file operation on `subject`.
    pub fn io(subject: impl fmt::Display, cause: &std::io::Error) -> Self {
        use std::io::ErrorKind;
        let code = match cause.kind() {
            ErrorKind::NotFound => Code::NotFound,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Code::Forbidden,
            ErrorKind::IsADirectory | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Code::BadRequest,
            _ => Code::Internal,
        };
        Self::new(code, format!("{subject}: {cause}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code.serialize(&mut *out)?;
        write!(out, ": {}", self.message)
    }
}

impl std::error::Error for Error {}

/// `error!(NotFound, "no node {path}")`
#[macro_export]
macro_rules! error {
    ($code:ident, $($text:tt)+) => { $crate::Error::new($crate::Code::$code, format!($($text)+)) };
}

/// Returns [`error!`] from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// The candidate that `wrong` is most likely a slip for.
pub fn closest<S: AsRef<str>>(wrong: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_NAME: usize = 300;
    if wrong.len() > LONGEST_NAME {
        return None;
    }
    let wrong = wrong.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            let name = candidate.as_ref().to_lowercase();
            let likeness = strsim::normalized_damerau_levenshtein(&wrong, &name);
            let is_part = wrong.len().min(name.len()) >= 4 && (name.contains(&wrong) || wrong.contains(&name));
            (if is_part { likeness.max(0.6 + likeness / 4.0) } else { likeness }, candidate)
        })
        .filter(|(score, _)| *score >= 0.6)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}

/// The end of an error message: `; did you mean "position"?`, or nothing.
pub fn suggest<S: AsRef<str>>(wrong: &str, candidates: impl IntoIterator<Item = S>) -> String {
    closest(wrong, candidates).map(|name| format!("; did you mean \"{}\"?", name.as_ref())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_starts_with_its_code() {
        let error = error!(NotFound, "no property \"positon\"{}", suggest("positon", ["rotation", "position"]));
        assert_eq!(error.at("op 3").to_string(), r#"not_found: op 3: no property "positon"; did you mean "position"?"#);
    }

    #[test]
    fn nothing_is_suggested_for_an_unlike_name() {
        assert_eq!(suggest("velocity", ["position", "scale"]), "");
    }
}
