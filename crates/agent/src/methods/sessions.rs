//! Opening, listing, renaming and deleting conversations, and starting and stopping their turns.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use catalog::{Result, bail, error};
use serde_json::{Value, json};

use super::{Answered, Assistant, Session, field};
use crate::conversation::{About, Conversation, Mode, one_line};
use crate::{locked, turn, updates};

impl Assistant {
    /// A new conversation, or the stored one with this id.
    pub(super) fn open(&self, id: Option<&str>, params: &Value) -> Answered {
        let target = self.options.toolbox.settle_on(field::<Option<PathBuf>>(params, "cwd")?.as_deref())?;
        for server in params["mcpServers"].as_array().into_iter().flatten() {
            self.options.toolbox.lend(&field::<String>(server, "name")?, external(server)?);
        }
        let known = id.and_then(|id| locked(&self.sessions).get(id).cloned());
        let session = match known {
            Some(session) => session,
            None => {
                let conversation = id
                    .map_or_else(|| Ok(Conversation::new(&target.state)), |id| Conversation::find(&target.state, id))?;
                let mode = self.options.mode.unwrap_or(conversation.about()?.mode);
                Arc::new(Session { conversation, mode: Mutex::new(mode), stop: Mutex::default() })
            }
        };
        let opened = json!({
            "sessionId": session.conversation.id,
            "modes": {"currentModeId": session.mode(), "availableModes": modes("id")},
            "configOptions": self.config_options(&session)?,
        });
        locked(&self.sessions).insert(session.conversation.id.clone(), session);
        Ok(opened)
    }

    pub(super) fn load(&self, params: &Value) -> Answered {
        let id: String = field(params, "sessionId")?;
        let opened = self.open(Some(&id), params)?;
        let entries = self.session(params)?.conversation.entries()?;
        let send = |update| self.peer.update(&id, update);
        updates::replay(&entries, self.target()?.project.root(), send);
        updates::usage(&entries, self.settings()?.context_tokens()).map(send);
        Ok(opened)
    }

    pub(super) fn close(&self, params: &Value) -> Answered {
        self.cancel(params);
        locked(&self.sessions).remove(&field::<String>(params, "sessionId")?);
        Ok(json!({}))
    }

    pub(super) fn list(&self, params: &Value) -> Answered {
        let target = self.options.toolbox.settle_on(field::<Option<PathBuf>>(params, "cwd")?.as_deref())?;
        let sessions = Conversation::list(&target.state).into_iter().map(|(conversation, changed)| {
            json!({
                "sessionId": conversation.id,
                "cwd": target.project.root().to_string_lossy(),
                "title": conversation.about().map_or_else(|_| "(cannot be read)".into(), |about| about.title),
                "updatedAt": humantime::format_rfc3339_seconds(changed).to_string(),
            })
        });
        Ok(json!({"sessions": sessions.collect::<Vec<_>>()}))
    }

    /// One that is gone already is no error.
    pub(super) fn delete(&self, params: &Value) -> Answered {
        if let Ok(stored) = Conversation::find(&self.target()?.state, &field::<String>(params, "sessionId")?) {
            stored.delete()?;
        }
        self.close(params)
    }

    pub(super) fn rename(&self, params: &Value) -> Answered {
        let (id, title) = (field::<String>(params, "sessionId")?, one_line(&field::<String>(params, "title")?, 200));
        if title.is_empty() {
            return Err(error!(BadRequest, "the title is empty").into());
        }
        let conversation = match self.session(params) {
            Ok(session) => session.conversation.clone(),
            Err(_) => Conversation::find(&self.target()?.state, &id)?,
        };
        let about = conversation.describe(|about| about.title = self.keys.redact(&title))?;
        self.peer.update(&id, updates::title(&about.title));
        Ok(json!({}))
    }

    pub(super) fn set_mode(&self, params: &Value) -> Answered {
        let session = self.session(params)?;
        self.switch(&session, field(params, "modeId")?)?;
        self.announce_options();
        Ok(json!({}))
    }

    pub(super) fn switch(&self, session: &Session, mode: Mode) -> Result<()> {
        *locked(&session.mode) = mode;
        if session.conversation.is_stored() {
            session.conversation.describe(|about: &mut About| about.mode = mode)?;
        }
        self.peer
            .update(&session.conversation.id, json!({"sessionUpdate": "current_mode_update", "currentModeId": mode}));
        Ok(())
    }

    pub(super) async fn prompt(self: &Arc<Self>, params: Value) -> Answered {
        let (session, stop) = (self.session(&params)?, self.ending.child_token());
        let _running = Running::start(&session, &stop)?;
        turn::run(Arc::clone(self), Arc::clone(&session), stop, &params).await
    }

    pub(super) fn cancel(&self, params: &Value) {
        if let Some(stop) = self.session(params).ok().and_then(|session| locked(&session.stop).clone()) {
            stop.cancel();
        }
    }

    pub(super) fn session(&self, params: &Value) -> Result<Arc<Session>> {
        let id: String = field(params, "sessionId")?;
        let session = locked(&self.sessions).get(&id).cloned();
        session.ok_or_else(|| {
            error!(NotFound, "no session {:?} is open; call session/new or session/load", one_line(&id, 40))
        })
    }
}

/// One of a session's `mcpServers`, which the model reaches through `connections`.
fn external(server: &Value) -> Result<toolbox::Server> {
    let pairs = ["env", "headers"].into_iter().filter_map(|key| server[key].as_array()).flatten();
    let arguments = field::<Option<Vec<String>>>(server, "args")?.unwrap_or_default();
    Ok(toolbox::Server {
        command: field::<Option<String>>(server, "command")?.into_iter().chain(arguments).collect(),
        url: field(server, "url")?,
        secrets: pairs.map(|pair| Ok((field(pair, "name")?, field(pair, "value")?))).collect::<Result<_>>()?,
        ..toolbox::Server::default()
    })
}

/// The modes, with their ids under `key`.
pub(super) fn modes(key: &str) -> Value {
    json!([
        {key: Mode::Ask, "name": "Ask", "description": "Explains, and can only read"},
        {key: Mode::Agent, "name": "Agent", "description": "Edits, checks and playtests"},
    ])
}

/// A session's one turn, until it is dropped.
struct Running<'a>(&'a Session);

impl<'a> Running<'a> {
    fn start(session: &'a Session, stop: &tokio_util::sync::CancellationToken) -> Result<Self> {
        let mut running = locked(&session.stop);
        if running.is_some() {
            bail!(UserBusy, "a turn is running in this conversation; stop it, or wait for its end");
        }
        *running = Some(stop.clone());
        Ok(Self(session))
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        locked(&self.0.stop).take();
    }
}
