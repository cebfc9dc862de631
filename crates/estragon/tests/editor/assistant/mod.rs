//! The built-in assistant through `estragon acp` and `estragon chat`, with stand-ins for the models.

mod alone;
mod conversations;
mod editing;
mod external;
mod models;

/// One grey pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

#[track_caller]
fn assert_has(text: impl AsRef<str>, parts: &[&str]) {
    let text = text.as_ref();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Whether any file of the project, its user or Estragon holds `text`.
fn is_on_disk(project: &crate::harness::Project, text: &str) -> bool {
    let entries = walkdir::WalkDir::new(project.scratch("")).into_iter().flatten();
    let small = entries.filter(|entry| entry.metadata().is_ok_and(|file| file.is_file() && file.len() < 1 << 20));
    small
        .filter_map(|entry| std::fs::read(entry.path()).ok())
        .any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}
