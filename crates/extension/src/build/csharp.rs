//! `build csharp`

use std::path::PathBuf;
use std::process::Command;

use catalog::tools::build::Csharp;
use catalog::{Code, Reply, Result, bail, count, error, list_some};
use project::reports::{self, CompilerMessage};

use super::process;
use crate::jobs;
use crate::session::session;

pub async fn build(request: Csharp) -> Result<Reply> {
    let mut command = Command::new("dotnet");
    // No server stays behind, and the messages are in the form that is read below.
    command.arg("build").arg(target(request.path.as_deref().filter(|path| !path.is_empty()))?);
    command.args(["--nologo", "--disable-build-servers", "-p:GenerateFullPaths=true"]);
    command.envs([("DOTNET_CLI_TELEMETRY_OPTOUT", "1"), ("DOTNET_CLI_UI_LANGUAGE", "en"), ("DOTNET_NOLOGO", "1")]);
    let left_out = super::left_out()?.filter(|unsaved| unsaved.contains(".cs"));
    jobs::run("dotnet build".into(), jobs::USUAL_WAIT, async move |job| {
        let outcome = process::run(&job, command).await.map_err(|error| match error.code {
            Code::NotFound => {
                error!(NotFound, "dotnet is not on the editor's PATH; the person can install the .NET SDK")
            }
            _ => error,
        })?;
        let messages = reports::compiler_messages(&outcome.output);
        let errors = messages.iter().filter(|message| message.is_error).count();
        if !outcome.is_success && errors == 0 {
            bail!(BadRequest, "dotnet build failed:\n{}", outcome.last_lines());
        }
        let verdict = if outcome.is_success { "Built" } else { "Failed" };
        let summary = format!("{verdict}: {}, {}.", count(errors, "error"), count(messages.len() - errors, "warning"));
        Ok(Reply::lines(std::iter::once(summary).chain(messages.iter().map(describe)).chain(left_out)))
    })
    .await
}

fn target(given: Option<&str>) -> Result<PathBuf> {
    let project = &session().project;
    if let Some(given) = given {
        let path = project.existing(given)?;
        if !["csproj", "sln", "slnx"].contains(&path.extension().as_str()) {
            bail!(BadRequest, "{path} is no .csproj or .sln file");
        }
        return Ok(path.file().to_owned());
    }
    let beside = project.root().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = beside.filter(|file| file.extension().is_some_and(|kind| kind == "csproj")).collect();
    match found.len() {
        0 => bail!(
            NotFound,
            "there is no .csproj beside project.godot; pass its \"path\", or have Godot's .NET edition make one"
        ),
        1 => Ok(found.remove(0)),
        _ => bail!(
            BadRequest,
            "pass \"path\", one of {}",
            list_some(found.iter().filter_map(|file| Some(file.file_name()?.display())), 8)
        ),
    }
}

fn describe(message: &CompilerMessage) -> String {
    let file = session().project.existing(&message.origin).ok();
    let origin = file.as_ref().map_or(message.origin.as_str(), |file| file.as_str());
    let level = if message.is_error { "error" } else { "warning" };
    let Some(number) = message.line else { return format!("{level}: {origin}: {}", message.text) };
    let text = file.as_ref().and_then(|file| String::from_utf8(file.read_bounded().ok()?).ok()).unwrap_or_default();
    let quoted =
        text.lines().nth(number.saturating_sub(1)).map(|line| catalog::value::shorten(line.trim().to_owned(), 160));
    format!(
        "{level}: {origin}:{number}: {}{}",
        message.text,
        quoted.map(|line| format!("\n    {line}")).unwrap_or_default()
    )
}
