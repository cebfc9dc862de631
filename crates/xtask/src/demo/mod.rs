//! `cargo xtask demo`: an MCP client builds a level in a new project.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::{built, cargo, output, run, setup};

const PROJECT: &str = r#"config_version=5

[application]

config/name="Estragon demo"

[display]

window/size/viewport_width=768
window/size/viewport_height=432

[rendering]

renderer/rendering_method="gl_compatibility"
"#;

pub fn show() -> Result<()> {
    if !link::has_display() {
        setup::require(&[("xvfb-run", "xvfb"), ("xauth", "xauth")])?;
        println!("There is no display, so the editor gets a virtual one.");
        let mut xvfb = Command::new("xvfb-run");
        return run(xvfb.args(["-a", "-s", "-screen 0 1280x720x24"]).arg(std::env::current_exe()?).arg("demo"));
    }
    let godot = setup::godot::find()?;
    run(&mut cargo("build"))?;
    let estragon = built()?.join(format!("estragon{EXE_SUFFIX}"));

    // An earlier demo's project may hold the user's own work by now.
    let demos = built()?.with_file_name("demo");
    let project =
        (1..).map(|n: u32| demos.join(format!("level-{n}"))).find(|dir| !dir.exists()).context("no free name")?;
    fs::create_dir_all(&project)?;
    fs::write(project.join("project.godot"), PROJECT)?;
    let how_to_connect = output(Command::new(&estragon).arg("init").arg(&project))?;

    let mut server = Command::new(estragon);
    server.arg("mcp").arg("--project").arg(&project).arg("--editor").arg(godot);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let picture = runtime.block_on(async {
        let client = Client::connect(server).await?;
        let picture = build_level(&client, &project).await;
        let closed = client.call("editor", json!({"action": "quit"})).await;
        picture.and_then(|picture| closed.map(|_| picture))
    })?;
    println!("\nThe picture of the level: {}\n\n{how_to_connect}", picture.display());
    Ok(())
}

async fn build_level(client: &Client, project: &Path) -> Result<PathBuf> {
    client.call("editor", json!({"action": "new", "path": "res://level.tscn", "type": "Node2D"})).await?;
    let empty = client.tree().await?;
    client.call("edit", level()?).await?;
    let level = client.tree().await?;

    let capture = client.call("view", json!({"action": "capture", "format": "png"})).await?;
    let image = capture.content.iter().find_map(|content| content.as_image()).context("the capture has no picture")?;
    let picture = project.with_extension("png");
    fs::write(&picture, BASE64_STANDARD.decode(&image.data)?)?;

    client.call("editor", json!({"action": "undo"})).await?;
    ensure!(client.tree().await? == empty, "one undo did not take back the whole level");
    client.call("editor", json!({"action": "redo"})).await?;
    ensure!(client.tree().await? == level, "redo did not bring back the level");
    client.call("editor", json!({"action": "save"})).await?;
    Ok(picture)
}

fn level() -> Result<Value> {
    let scripts = [("res://player.gd", include_str!("player.gd")), ("res://coin.gd", include_str!("coin.gd"))];
    let mut ops: Vec<_> = scripts.map(|(path, text)| json!({"op": "write", "path": path, "text": text})).into();
    ops.extend(serde_json::from_str::<Vec<Value>>(include_str!("level.json"))?);
    Ok(json!({"caption": "Build a level", "ops": ops}))
}

struct Client {
    service: RunningService<RoleClient, ()>,
}

impl Client {
    async fn connect(server: Command) -> Result<Self> {
        let mut server = tokio::process::Command::from(server).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let pipes = server.stdout.take().zip(server.stdin.take()).context("the server has pipes")?;
        Ok(Self { service: ().serve(pipes).await? })
    }

    /// Prints the call and its reply.
    async fn call(&self, tool: &'static str, arguments: Value) -> Result<CallToolResult> {
        let shown = match arguments["ops"].as_array() {
            Some(ops) => format!("{} ({} ops)", arguments["caption"], ops.len()),
            None => arguments.to_string(),
        };
        println!("\n> {tool} {shown}");
        let began = Instant::now();
        let request = CallToolRequestParams::new(tool).with_arguments(serde_json::from_value(arguments)?);
        let result = self.service.call_tool(request).await?;
        ensure!(result.is_error != Some(true), "{}", text(&result));
        println!("{}\n({:.1?})", text(&result), began.elapsed());
        Ok(result)
    }

    /// The nodes, without the first line, which says whether the scene is saved.
    async fn tree(&self) -> Result<Vec<String>> {
        let tree = self.call("inspect", json!({"action": "tree"})).await?;
        Ok(text(&tree).lines().skip(1).map(str::to_owned).collect())
    }
}

fn text(result: &CallToolResult) -> &str {
    result.content.iter().find_map(|content| content.as_text()).map_or("", |content| &content.text)
}
