//! Choosing an endpoint, a key and a model, and trying them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use catalog::listing::{self, FreeForm};
use catalog::{Result, error};
use serde_json::{Value, json};

use super::sessions::modes;
use super::{Answered, Assistant, Session, field};
use crate::conversation::Answer;
use crate::conversation::history::Message;
use crate::models::settings::{Change, PROVIDERS, Settings};
use crate::models::{Model, Reason, Request, keys};
use crate::{aside, locked};

impl Assistant {
    pub fn settings(&self) -> Result<Settings> {
        let mut held = locked(&self.settings);
        if let Some(settings) = &*held {
            return Ok(settings.clone());
        }
        let state = self.target()?.state;
        let stored = Settings::load(&state)?;
        let settings = stored.clone().changed(self.options.change.clone())?;
        if settings != stored {
            settings.store(&state)?;
        }
        Ok(held.insert(settings).clone())
    }

    pub async fn model(&self) -> std::result::Result<Model, crate::peer::Fault> {
        Model::connect(self.settings()?, Arc::clone(&self.keys)).await
    }

    pub async fn key_source(&self) -> Result<Option<keys::Source>> {
        let (keys, url) = (Arc::clone(&self.keys), self.settings()?.url());
        aside(move || Ok(url.and_then(|url| keys.find(&url)).map(|key| key.source))).await
    }

    fn change(&self, change: Change) -> Result<Settings> {
        let before = self.settings()?;
        let settings = before.clone().changed(change)?;
        if settings != before {
            settings.store(&self.target()?.state)?;
            *locked(&self.settings) = Some(settings.clone());
            locked(&self.models).retain(|_| settings.endpoint == before.endpoint);
            self.announce_options();
        }
        Ok(settings)
    }

    pub(super) async fn configure(&self, params: Value) -> Answered {
        let settings = self.change(serde_json::from_value(params).map_err(|cause| error!(BadRequest, "{cause}"))?)?;
        let source = self.key_source().await?;
        Ok(json!({
            "endpoint": settings.endpoint,
            "api": settings.api,
            "model": settings.model,
            "thinking": settings.thinking,
            "contextTokens": settings.context_tokens(),
            "maxSteps": settings.max_steps(),
            "key": source,
            "keyVariable": settings.url().and_then(|url| keys::variable_for(&url)),
            "providers": PROVIDERS,
        }))
    }

    pub(super) async fn set_key(&self, params: &Value) -> Answered {
        let url =
            self.settings()?.url().ok_or_else(|| error!(BadRequest, "choose an endpoint first: a key is for one"))?;
        let secret =
            params["key"].as_str().ok_or_else(|| error!(BadRequest, "\"key\" is text; an empty one removes it"))?;
        let (keys, secret) = (Arc::clone(&self.keys), secret.to_owned());
        aside(move || keys.set(&url, &secret)).await?;
        self.configure(json!({})).await
    }

    pub(super) async fn list_models(&self) -> Answered {
        let model = self.model().await?;
        let names = model.list().await?;
        if self.settings()?.endpoint == model.settings.endpoint {
            locked(&self.models).clone_from(&names);
            self.announce_options();
        }
        Ok(json!({"models": names}))
    }

    /// Only a real request shows that the key, the model and its use of tools all work.
    pub(super) async fn test(&self) -> Answered {
        const PATIENCE: Duration = Duration::from_secs(120);
        let (model, began) = (self.model().await?, Instant::now());
        if model.settings.model.is_empty() {
            let models = catalog::count(model.list().await?.len(), "model");
            return Ok(
                json!({"message": format!("{} answers, and has {models}. Choose one.", model.settings.endpoint)}),
            );
        }
        let tools = listing::list(&[catalog::Tool::named("file")?], FreeForm::Object);
        let messages = vec![Message::Person("Say OK.".into(), &[])];
        let request = Request { system: "Answer in one word.", tools: &tools[..1], messages, with_pictures: false };
        // The first word is proof enough.
        let (spoke, mut answer) = (tokio::sync::Notify::new(), Answer::default());
        tokio::select! {
            asked = model.ask(&request, &mut answer, |_| spoke.notify_one()) => drop(asked?),
            () = spoke.notified() => {}
            () = self.ending.cancelled() => return Err(model.failure(Reason::Cut, "").into()),
            () = tokio::time::sleep(PATIENCE) => return Err(model.failure(Reason::Unreachable, "no answer").into()),
        }
        Ok(json!({"message": format!("{} answered in {:.1} s.", model.name(), began.elapsed().as_secs_f32())}))
    }

    pub(super) fn set_option(&self, params: &Value) -> Answered {
        let session = self.session(params)?;
        match field::<String>(params, "configId")?.as_str() {
            "mode" => self.switch(&session, field(params, "value")?)?,
            "model" => drop(self.change(Change { model: field(params, "value")?, ..Change::default() })?),
            "thinking" => drop(self.change(Change { thinking: field(params, "value")?, ..Change::default() })?),
            other => return Err(error!(BadRequest, "no option \"{other}\" among mode, model, thinking").into()),
        }
        Ok(json!({"configOptions": self.config_options(&session)?}))
    }

    pub(super) fn config_options(&self, session: &Session) -> Result<Value> {
        let settings = self.settings()?;
        let mut models = locked(&self.models).clone();
        if !models.contains(&settings.model) {
            models.insert(0, settings.model.clone());
        }
        let named = |value: &str, name: &str| json!({"value": value, "name": name});
        let models = models.iter().map(|model| named(model, if model.is_empty() { "No model" } else { model }));
        let efforts = ["Default", "Off", "Low", "Medium", "High"].map(|name| named(&name.to_lowercase(), name));
        let select = |id: &str, name: &str, category: &str, value: Value, options: Value| json!({"id": id, "name": name, "category": category, "type": "select", "currentValue": value, "options": options});
        Ok(json!([
            select("mode", "Mode", "mode", json!(session.mode()), modes("value")),
            select("model", "Model", "model", json!(settings.model), models.collect()),
            select("thinking", "Thinking", "thought_level", json!(settings.thinking), json!(efforts)),
        ]))
    }

    pub(super) fn announce_options(&self) {
        let sessions: Vec<_> = locked(&self.sessions).values().cloned().collect();
        for session in sessions {
            if let Ok(options) = self.config_options(&session) {
                let update = json!({"sessionUpdate": "config_option_update", "configOptions": options});
                self.peer.update(&session.conversation.id, update);
            }
        }
    }
}
