//! Making the model's calls through the toolbox.

use std::time::Duration;

use catalog::{Reply, Result, bail};
use serde_json::{Value, json};
use toolbox::{Caller, Marks};

use super::changes::Watch;
use super::{CLIENT, Scope};
use crate::conversation::{Call, Entry, Mode, Outcome};
use crate::{aside, updates};

/// How long Stop waits for the call that is under way, so that a quick one is reported within its turn.
const GRACE: Duration = Duration::from_millis(100);

/// Nothing if the turn was stopped while the editor had the call. That call still ends whole, and its outcome is
/// then recorded and sent.
pub async fn make(scope: &Scope, call: Call) -> Result<Option<Outcome>> {
    scope.update(updates::call(&call, &scope.task));
    if !scope.stop.is_cancelled() {
        scope.phase("applying", &toolbox::title(&call.tool, &call.arguments));
    }
    let (toolbox, key) = (std::sync::Arc::clone(&scope.assistant.options.toolbox), call.id.clone());
    let (own, runtime) = (scope.clone(), tokio::runtime::Handle::current());
    let making = aside(move || {
        let outcome = carry_out(&own, &call, &runtime);
        own.update(updates::outcome(&outcome, own.target.project.root()));
        if let Some(pending) = outcome.pending.then(|| own.assistant.pending().ok()).flatten() {
            own.assistant.tell("_estragon/pending_changed", pending);
        }
        own.session.conversation.append(&Entry::Outcome(outcome.clone()))?;
        Ok(outcome)
    });
    let given_up = async {
        scope.stop.cancelled().await;
        tokio::task::spawn_blocking(move || toolbox.withdraw(&key));
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        outcome = making => outcome.map(Some),
        () = given_up => Ok(None),
    }
}

fn carry_out(scope: &Scope, call: &Call, runtime: &tokio::runtime::Handle) -> Outcome {
    let toolbox = &scope.assistant.options.toolbox;
    let waiting = || toolbox.pending().map_or(0, |pending| pending.len());
    let (watch, waited) = (Watch::begin(&scope.target, call), waiting());
    let confirm = |question: &str| runtime.block_on(confirm(scope, call, question));
    let caller = Caller {
        read_only: scope.session.mode() == Mode::Ask,
        works_alone: true,
        marks: Some(Marks { task: &scope.task, key: &call.id }),
        is_stopped: &|| scope.stop.is_cancelled(),
        confirm: Some(&confirm),
        ..Caller::named(CLIENT)
    };
    let own = scope.clone();
    let hear = Box::new(move |progress: catalog::wire::Progress| {
        if !own.stop.is_cancelled() {
            own.phase("applying", &progress.message);
        }
    });
    let result = arguments(call).and_then(|arguments| toolbox.call_as(&caller, &call.tool, arguments, hear));
    let failed = result.is_err();
    let reply = result.unwrap_or_else(|error| Reply::text(error.to_string()));
    let redact = |text: &str| scope.assistant.keys.redact(text);
    Outcome {
        call: call.id.clone(),
        failed,
        pending: waiting() > waited,
        text: if reply.text.is_empty() { "Done.".into() } else { redact(&reply.text) },
        pictures: reply.images,
        files: watch.map(|watch| watch.end(failed, redact)).unwrap_or_default(),
    }
}

fn arguments(call: &Call) -> Result<Value> {
    match call.arguments.as_str().map(serde_json::from_str::<Value>) {
        None => Ok(call.arguments.clone()),
        Some(Ok(from_text)) => Ok(from_text),
        Some(Err(cause)) => bail!(BadRequest, "the arguments are not JSON ({cause}); send the call again"),
    }
}

/// There is no "always": the person sees each operation.
async fn confirm(scope: &Scope, call: &Call, question: &str) -> bool {
    let title = toolbox::title(&call.tool, &call.arguments);
    let request = json!({
        "sessionId": scope.session.conversation.id,
        "toolCall": {"toolCallId": call.id, "title": title, "content": [{"type": "content", "content": updates::text(question)}]},
        "options": [
            {"optionId": "allow", "name": "Allow once", "kind": "allow_once"},
            {"optionId": "decline", "name": "Decline", "kind": "reject_once"},
        ],
    });
    let answer = scope.stop.run_until_cancelled(scope.assistant.peer.request("session/request_permission", request));
    let chosen = answer.await.and_then(|answer| answer.ok()).unwrap_or_default();
    chosen["outcome"]["outcome"] == "selected" && chosen["outcome"]["optionId"] == "allow"
}
