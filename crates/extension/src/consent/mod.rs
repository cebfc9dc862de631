//! The person's consent to code that would run without the game being played.
//!
//! A batch runs within one frame and cannot wait for an answer. So an op that lacks a consent fails and leaves
//! its question; [`asking`] puts it to the person, and tries the batch again if they agree.

pub mod dialog;

use std::rc::Rc;
use std::time::{Duration, Instant};

use catalog::{Code, Consent, Error, Result, bail};
use godot::prelude::*;
use project::ResPath;
use project::guard::{self, Need, ToolReach};

use self::dialog::{Answer, Question};
use crate::engine;
use crate::session::{session, state};

/// For all the questions of one call. Clients give up after 60 s.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// Exactly what the person is asked about.
#[derive(Clone, PartialEq, Eq)]
struct Request {
    need: Need,
    code: String,
}

#[derive(Default)]
struct Consents {
    wanted: Option<Request>,
    /// What the person has allowed once, for the attempt that is running.
    granted: Vec<Request>,
    reach: Option<Rc<ToolReach>>,
}

/// `code` is what would run.
pub fn require(need: Need, code: impl FnOnce() -> String) -> Result<()> {
    if session().permissions()?.consents.contains(&need.consent) {
        return Ok(());
    }
    let request = Request { need, code: code() };
    state(|consents: &mut Consents| {
        if consents.granted.contains(&request) {
            return Ok(());
        }
        let declined = request.need.consent.declined(&request.need.why);
        consents.wanted = Some(request);
        Err(declined)
    })
}

fn need_for(path: &ResPath, bytes: &[u8]) -> Option<Need> {
    let mut held = None;
    let slot = &mut held;
    guard::need_for_write(path, bytes, move || {
        let build = || Rc::new(ToolReach::of(&session().project));
        &**slot.insert(state(|consents: &mut Consents| Rc::clone(consents.reach.get_or_insert_with(build))))
    })
}

pub fn for_write(path: &ResPath, bytes: &[u8]) -> Result<()> {
    need_for(path, bytes).map_or(Ok(()), |need| require(need, || String::from_utf8_lossy(bytes).into_owned()))
}

/// A file's content is not new where it goes, but the place can be one from which it runs.
pub fn for_move(from: &ResPath, to: &ResPath) -> Result<()> {
    let bytes = from.read()?;
    let already = need_for(from, &bytes).map(|need| need.consent).filter(|consent| *consent == Consent::ToolScripts);
    let need = need_for(to, &bytes).filter(|need| Some(need.consent) != already);
    need.map_or(Ok(()), |need| require(need, || String::from_utf8_lossy(&bytes).into_owned()))
}

pub fn for_setting(name: &str, value: &Variant) -> Result<()> {
    let Some(consent) = Consent::for_setting(name) else { return Ok(()) };
    let need = Need { consent, why: format!("the setting {name} decides what the editor runs") };
    require(need, || format!("{name}={}", godot::global::var_to_str(value)))
}

/// Call it for each file that has changed.
pub fn note_change(path: &ResPath) {
    state(|consents: &mut Consents| consents.reach.take_if(|reach| reach.is_outdated_by(path)));
}

/// Runs `attempt` until it needs no further consent, or the person refuses one.
pub async fn asking<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    let mut granted = Vec::new();
    loop {
        state(|consents: &mut Consents| (consents.wanted, consents.granted) = (None, granted.clone()));
        let result = attempt().await;
        let wanted = state(|consents: &mut Consents| {
            consents.granted.clear();
            consents.wanted.take()
        });
        match (result, wanted) {
            (Err(Error { code: Code::Declined, .. }), Some(request)) if !engine::is_headless() => {
                ask(&request, deadline).await?;
                granted.push(request);
                crate::files::outside::catch_up().await;
            }
            (result, _) => return result,
        }
    }
}

async fn ask(Request { need, code }: &Request, deadline: Instant) -> Result<()> {
    let always = format!("From now on, let the AI {} in this project.", need.consent.about());
    let mut text = format!("{}. It would have your full rights.", need.why);
    if text.starts_with("the ") {
        text.replace_range(..1, "T");
    }
    match dialog::ask(&Question { text: &text, code, always: Some(&always) }, deadline).await {
        Some(Answer::Once) => Ok(()),
        Some(Answer::Always) => {
            let session = session();
            let mut permissions = session.permissions()?;
            permissions.consents.insert(need.consent);
            session
                .project_home
                .store("permissions", &permissions)
                .map_err(|cause| Error::io("storing the consent", &cause))
        }
        Some(Answer::No) => bail!(Declined, "{}, and the person said no; nothing was changed", need.why),
        None => Err(need.consent.declined(&need.why).at("nobody answered in the editor")),
    }
}

/// For what the program does itself, outside the editor. There is no "always".
pub async fn confirm(client: String, operation: String) -> Result<catalog::Reply> {
    let client = catalog::value::shorten(client, 60);
    let text = format!("{client:?} wants to use an external tool, exactly as shown.");
    match dialog::ask(&Question { text: &text, code: &operation, always: None }, Instant::now() + PATIENCE).await {
        Some(Answer::Once) => Ok(catalog::Reply::default()),
        Some(_) => bail!(Declined, "the person did not confirm it; nothing was started or sent"),
        None => bail!(Declined, "nobody answered in the editor; nothing was started or sent"),
    }
}
