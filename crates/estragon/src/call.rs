//! `estragon call`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use base64::prelude::{BASE64_STANDARD, Engine};
use catalog::{Error, Image, Result, error, playtest};

use crate::flags::{self, Flags};

#[derive(clap::Args)]
#[command(after_help = "\
Pictures are saved among the temporary files, and their paths printed. The exit code is 1 after an error, and
after a playtest that fails.

Examples:
  estragon call catalog '{\"action\": \"search\"}'
  estragon call inspect '{\"action\": \"tree\"}'
  estragon call edit - < batch.json")]
pub struct Call {
    /// The tool's name
    tool: String,
    /// Its arguments as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Who is calling, for the dock. Calls under one name are one client
    #[arg(long, value_name = "NAME", env = "ESTRAGON_CLIENT", default_value = "estragon call")]
    client: String,
    #[command(flatten)]
    flags: Flags,
}

impl Call {
    pub fn run(self) -> Result<ExitCode> {
        let json = match self.arguments.as_str() {
            "-" => io::read_to_string(io::stdin()).map_err(|cause| error!(BadRequest, "standard input: {cause}"))?,
            _ => self.arguments,
        };
        // PowerShell puts a byte order mark before what it pipes.
        let arguments: serde_json::Value =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|cause| {
                error!(BadRequest, "the arguments are not JSON ({cause}); they look like '{{\"action\": \"status\"}}'")
            })?;
        let toolbox = self.flags.toolbox()?;
        if self.flags.launch_at_start {
            flags::launch(&toolbox)?;
        }
        let is_playtest = self.tool == "game" && arguments["action"] == "playtest";
        let mut reply = toolbox.call(&self.client, &self.tool, arguments)?;
        // A CI needs the verdict, however long it takes.
        while let Some(id) = unfinished_job(&reply.text).filter(|_| is_playtest) {
            reply = toolbox.call(&self.client, "jobs", serde_json::json!({"action": "get", "job_id": id}))?;
        }
        let mut text = reply.text.strip_suffix('\n').unwrap_or(&reply.text).to_owned();
        for image in &reply.images {
            let path = save(image).map_err(|cause| Error::io("saving the picture", &cause))?;
            text += &format!("\n{}", path.display());
        }
        match writeln!(io::stdout(), "{text}") {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("standard output", &cause)),
            _ if is_playtest && !playtest::has_passed(&reply.text) => Ok(ExitCode::FAILURE),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}

fn unfinished_job(reply: &str) -> Option<u64> {
    let running = reply.lines().find(|line| line.contains("): running for "))?;
    running.strip_prefix("job_id ")?.split(' ').next()?.parse().ok()
}

fn save(image: &Image) -> io::Result<PathBuf> {
    let suffix = format!(".{}", image.mime.trim_start_matches("image/"));
    let (mut file, path) = tempfile::Builder::new().prefix("estragon-").suffix(&suffix).tempfile()?.keep()?;
    file.write_all(&BASE64_STANDARD.decode(&image.base64).map_err(io::Error::other)?)?;
    Ok(path)
}
