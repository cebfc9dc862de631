//! Input past these limits gets a quick `too_large`.

/// Bytes of text in a reply, unless the call's `limit` asks for more.
pub const REPLY_BYTES: usize = 8 * 1024;
/// The most that `limit` can ask for.
pub const LARGEST_REPLY_BYTES: usize = 960 * 1024;
/// Bytes of one call's arguments, as JSON.
pub const REQUEST_BYTES: usize = 32 * 1024 * 1024;
/// Ops in one batch.
pub const OPS: usize = 50_000;
/// Nodes or MultiMesh items that one `generate` op makes.
pub const GENERATED_ITEMS: usize = 100_000;
/// Bytes of a text file that is read, searched or patched.
pub const TEXT_FILE_BYTES: u64 = 64 * 1024 * 1024;
/// Pixels along one side of a picture.
pub const PICTURE_SIDE: u32 = 1568;
/// Bytes of one note of the `memory` tool, and of all of them.
pub const NOTE_BYTES: u64 = 256 * 1024;
pub const MEMORY_BYTES: u64 = 1024 * 1024;
/// Steps and captures in one playtest, and ticks in one step.
pub const STEPS: usize = 2000;
pub const CAPTURES: usize = 16;
pub const TICKS: u64 = 216_000;
/// Bytes of `user://` that are copied for a run.
pub const USER_DATA_BYTES: u64 = 512 * 1024 * 1024;
