//! `estragon mcp`, and the only code that knows MCP.

pub mod http;

use std::sync::Arc;

use catalog::listing::{self, FreeForm, ListedTool};
use catalog::prompts::{self, PROMPTS};
use catalog::{Effect, Error, Reply, Result, bail, limits};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, InitializeResult, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, Prompt, PromptArgument, PromptMessage, Role, ServerCapabilities, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use toolbox::{OnProgress, Toolbox};

use crate::flags::{self, Flags};

#[derive(clap::Args)]
pub struct Mcp {
    /// Declare free-form objects as JSON text, for clients that refuse an object with no listed properties
    #[arg(long)]
    objects_as_text: bool,
    #[command(flatten)]
    http: http::Http,
    #[command(flatten)]
    flags: Flags,
}

impl Mcp {
    pub fn run(self) -> Result<()> {
        let toolbox = self.flags.toolbox()?;
        if self.flags.launch_at_start {
            let toolbox = Arc::clone(&toolbox);
            std::thread::spawn(move || flags::launch(&toolbox).map_err(|error| eprintln!("{error}")));
        }
        let free_form = if self.objects_as_text { FreeForm::Text } else { FreeForm::Object };
        let server = Server { toolbox, tools: self.flags.tools(), free_form };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Error::io("starting the server", &cause))?;
        let outcome = if self.http.is_wanted {
            runtime.block_on(self.http.serve(server, self.flags.project.as_deref()))
        } else {
            runtime.block_on(server.serve_stdio())
        };
        // A call that still waits for the editor has nobody left to answer to.
        runtime.shutdown_background();
        outcome
    }
}

#[derive(Clone)]
struct Server {
    toolbox: Arc<Toolbox>,
    tools: Vec<&'static catalog::Tool>,
    free_form: FreeForm,
}

impl Server {
    async fn serve_stdio(self) -> Result<()> {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        // Above the toolbox's own limit, whose error says what to do.
        let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(2 * limits::REQUEST_BYTES);
        match self.serve(transport).await {
            Ok(running) => drop(running.waiting().await),
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(cause) => bail!(BadRequest, "this command is for an MCP client to run: {cause}"),
        }
        Ok(())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> InitializeResult {
        InitializeResult::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_server_info(Implementation::new("estragon", env!("CARGO_PKG_VERSION")))
            .with_instructions(listing::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        let listed = listing::list(&self.tools, self.free_form);
        Ok(ListToolsResult::with_all_items(listed.into_iter().map(declare).collect()))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(PROMPTS.iter().map(declare_prompt).collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<GetPromptResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let text = prompts::Prompt::named(&request.name).and_then(|prompt| prompt.fill(&arguments));
        let text = text.map_err(|error| ErrorData::invalid_params(error.message, None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        // The protocol wants this one as an error of its own, and every other failure as a result.
        if request.name != listing::INVOKE {
            catalog::Tool::named(&request.name).map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        }
        let client = context.client_info().map_or_else(|| "MCP client".into(), |client| client.name);
        let toolbox = Arc::clone(&self.toolbox);
        let hear = notifier(&context);
        let arguments = request.arguments.unwrap_or_default().into();
        let call = move || toolbox.call_as(&toolbox::Caller::named(&client), &request.name, arguments, hear);
        let outcome = tokio::task::spawn_blocking(call).await;
        Ok(render(outcome.unwrap_or_else(|panic| bail!(Internal, "{panic}"))).into())
    }
}

/// Passes a job's progress on to a client that asked for it.
fn notifier(context: &RequestContext<RoleServer>) -> OnProgress {
    let Some(token) = context.meta.get_progress_token() else { return Box::new(drop) };
    let (peer, runtime, mut sent) = (context.peer.clone(), tokio::runtime::Handle::current(), 0.0);
    Box::new(move |progress| {
        // MCP wants a number that grows with each notification, which a job's own fraction need not.
        sent += 1.0;
        let percent = progress.fraction.map(|done| format!("{:.0}% ", done * 100.0)).unwrap_or_default();
        let notification =
            ProgressNotificationParam::new(token.clone(), sent).with_message(percent + &progress.message);
        let _ = runtime.block_on(peer.notify_progress(notification));
    })
}

fn declare(tool: ListedTool) -> Tool {
    let reads = tool.effect == Effect::Read;
    // An edit can be undone and what it overwrites is kept, but it does more than add. Only a run reaches
    // beyond the project.
    let annotations = ToolAnnotations::new()
        .read_only(reads)
        .destructive(!reads)
        .idempotent(reads)
        .open_world(tool.effect == Effect::Run);
    Tool::new(tool.name, tool.description, tool.input_schema).with_annotations(annotations)
}

fn declare_prompt(prompt: &prompts::Prompt) -> Prompt {
    let argument = |blank: &prompts::Blank| {
        PromptArgument::new(blank.name).with_description(blank.about).with_required(blank.default.is_none())
    };
    let arguments = prompt.blanks.iter().map(argument).collect();
    Prompt::new(prompt.name, Some(prompt.about), Some(arguments)).with_title(prompt.title)
}

/// Text and pictures only: some clients drop the text of a result that has structured content.
fn render(outcome: Result<Reply>) -> CallToolResult {
    match outcome {
        Ok(reply) => {
            let images = reply.images.into_iter().map(|image| ContentBlock::image(image.base64, image.mime));
            CallToolResult::success(std::iter::once(ContentBlock::text(reply.text)).chain(images).collect())
        }
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
    }
}
