//! The `build` tool. Each action works on the saved files, as a job.

mod archive;
mod csharp;
mod export;
pub mod export_plugin;
mod process;
mod unit_tests;

use catalog::tools::build::Build;
use catalog::{Reply, Result, list_some};

pub async fn answer(action: Build) -> Result<Reply> {
    match action {
        Build::Export(export) => export::export(export).await,
        Build::Archive(request) => archive::archive(request).await,
        Build::Test(test) => unit_tests::test(test).await,
        Build::Csharp(request) => csharp::build(request).await,
    }
}

/// The last line of a reply, if the build goes without something that the editor holds.
fn left_out() -> Result<Option<String>> {
    let unsaved = crate::scenes::all_unsaved()?;
    Ok((!unsaved.is_empty()).then(|| format!("Unsaved changes are not in it: {}", list_some(unsaved, 8))))
}
