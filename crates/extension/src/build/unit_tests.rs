//! `build test`

use std::process::Command;

use catalog::tools::build::{Framework, Test};
use catalog::{Error, Reply, Result, bail, error};
use project::{ResPath, reports};

use super::process;
use crate::jobs;
use crate::session::session;

const GUT: &str = "res://addons/gut/gut_cmdln.gd";
const GDUNIT: &str = "res://addons/gdUnit4/bin/GdUnitCmdTool.gd";
const REPORT: &str = "results.xml";

fn found(path: &str) -> Option<ResPath> {
    session().project.resolve(path).ok().filter(|path| path.file().exists())
}

pub async fn test(request: Test) -> Result<Reply> {
    let installed =
        [(Framework::Gut, GUT), (Framework::Gdunit4, GDUNIT)].into_iter().filter(|(_, runner)| found(runner).is_some());
    let installed: Vec<_> =
        installed.map(|(it, _)| it).filter(|it| request.framework.is_none_or(|asked| asked == *it)).collect();
    let framework = match installed[..] {
        [only] => only,
        [] => bail!(
            NotFound,
            "the project has no such test runner in addons/gut or addons/gdUnit4; game playtest needs none"
        ),
        _ => bail!(BadRequest, "the project has both runners; pass \"framework\": \"gut\" or \"gdunit4\""),
    };
    let given = request.path.as_deref().filter(|path| !path.is_empty());
    let given = given.map(|path| found(path).map_or_else(|| session().project.existing(path), Ok)).transpose()?;
    let mut command = command(framework, given)?;
    // The tests get a `user://` of their own, and the report is written there.
    let user = tempfile::tempdir().map_err(|cause| Error::io("a temporary folder", &cause))?;
    command.env(
        if cfg!(windows) {
            "APPDATA"
        } else if cfg!(target_os = "macos") {
            "HOME"
        } else {
            "XDG_DATA_HOME"
        },
        user.path(),
    );
    let left_out = super::left_out()?;
    jobs::run("unit tests".into(), jobs::USUAL_WAIT, async move |job| {
        let outcome = process::run(&job, command).await?;
        let errors =
            reports::engine_errors(&outcome.output).into_iter().filter(|error| error.starts_with("error: res://"));
        let errors: Vec<_> = errors.collect();
        let report = walkdir::WalkDir::new(user.path()).into_iter().flatten().find(|entry| entry.file_name() == REPORT);
        let results = report.and_then(|report| std::fs::read_to_string(report.path()).ok());
        let results = results.map(|xml| reports::test_results(&xml)).transpose()?.unwrap_or_default();
        let reports::TestResults { passed, skipped, failures } = results;
        if passed + skipped + failures.len() == 0 {
            bail!(
                BadRequest,
                "no test ran:\n{}",
                if errors.is_empty() { outcome.last_lines() } else { errors.join("\n") }
            );
        }
        // A runner passes over a test script that does not compile.
        let is_whole = !errors.iter().any(|error| error.contains("Parse Error"));
        let verdict = if failures.is_empty() && is_whole { "Passed" } else { "Failed" };
        let summary = format!("{verdict}: {passed} passed, {} failed, {skipped} skipped.", failures.len());
        Ok(Reply::lines(std::iter::once(summary).chain(failures).chain(errors).chain(left_out)))
    })
    .await
}

fn command(framework: Framework, given: Option<ResPath>) -> Result<Command> {
    let mut command = process::godot();
    let is_configured = framework == Framework::Gut && found("res://.gutconfig.json").is_some();
    let usual = || {
        let folder = ["res://test", "res://tests"].into_iter().find_map(found);
        folder.ok_or_else(|| {
            error!(NotFound, "the project has no folder \"test\" or \"tests\"; pass the tests' \"path\"")
        })
    };
    match framework {
        Framework::Gut => {
            command.args(["-s", GUT, "-gexit", "-gignore_pause", &format!("-gjunit_xml_file=user://{REPORT}")]);
            if given.is_some() || !is_configured {
                let path = given.map_or_else(usual, Ok)?;
                // The configuration's own folders would run as well.
                match path.file().is_dir() {
                    true => command.args([&format!("-gdir={path}"), "-ginclude_subdirs"]),
                    false => command.args(["-gconfig=", &format!("-gtest={path}")]),
                };
            }
        }
        Framework::Gdunit4 => {
            let path = given.map_or_else(usual, Ok)?;
            command.args(["-s", GDUNIT, "--ignoreHeadlessMode", "-c", "-rd", "user://reports", "-a", path.as_str()]);
        }
    }
    Ok(command)
}
